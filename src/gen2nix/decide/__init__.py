"""Turns what was gathered into a plan. Nothing here has an effect."""

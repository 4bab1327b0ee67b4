"""Runs the stages in order, and judges whether their output is fresh."""

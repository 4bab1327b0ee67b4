"""Describes a built environment as a CycloneDX bill of materials."""

"""Each module runs one outside program, and turns its failures into our errors."""

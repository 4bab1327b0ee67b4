"""One module for each outside program, which runs it and turns its failures into our errors."""

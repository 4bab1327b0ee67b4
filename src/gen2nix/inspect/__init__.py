"""Opens wheels and sources, and writes down what they need and offer."""

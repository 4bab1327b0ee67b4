"""Finds which files and which answers of git the backends of the user's own packages need.

Nothing here guesses at a backend's settings. `update` runs a *trial*: it builds the wheel once in
a *mirror*, which is a scratch copy of the checkout, and watches what is read.
"""

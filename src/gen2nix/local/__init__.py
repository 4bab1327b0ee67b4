"""The user's own packages: which files and which answers of git their backends need.

Nothing here guesses at a backend's settings. `update` builds the wheel once in a scratch copy of
the checkout, and watches what is read.
"""

"""Builds the system itself: Python, compilers and the CUDA toolkit."""

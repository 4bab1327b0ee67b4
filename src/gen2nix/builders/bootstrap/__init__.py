"""Builds what a provider supplies: Python, compilers and the CUDA toolkit."""

"""The programs that run inside Nix builds, on the environment's own Python (3.10 on).

They import nothing of the generator. The generator imports a few modules from here, so that
what it decides and what a build does rest on the same reading of a file.
"""

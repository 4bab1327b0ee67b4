"""The programs that run inside Nix builds, on the environment's own Python (3.10 on).

Each directory is a group. nix/lib/steps.nix gives a derivation only the groups that it runs. The
generator imports a few modules from here, so that it reads a file just as a build does.
"""

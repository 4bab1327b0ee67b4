"""Examines this machine: Nix's set-up, the driver, the GPU and a CUDA toolkit."""

"""What the machine at hand has: Nix's set-up, a driver, a GPU, a CUDA toolkit."""

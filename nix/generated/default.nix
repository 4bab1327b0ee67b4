# Written by `gen2nix update`. Change pyproject.toml or uv.lock, not this file.
(import ./gen2nix.lib).generated {
  root = ../..;
  generated = ./.;
  plans = {
    training = {
      x86_64-linux = ./training/x86_64-linux;
    };
    vllm-env-cu12 = {
      x86_64-linux = ./vllm-env-cu12/x86_64-linux;
    };
    vllm-env-nixpkgs = {
      aarch64-linux = ./vllm-env-nixpkgs/aarch64-linux;
      x86_64-linux = ./vllm-env-nixpkgs/x86_64-linux;
    };
    vllm-env = {
      x86_64-linux = ./vllm-env/x86_64-linux;
    };
    vllm-latest = {
      x86_64-linux = ./vllm-latest/x86_64-linux;
    };
  };
}

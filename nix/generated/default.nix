# Written by `gen2nix update`. Change pyproject.toml or uv.lock, not this file.
import ./lib/default.nix {
  root = ../..;
  generated = ./.;
  plans = {
    vllm-env = {
      x86_64-linux = ./vllm-env/x86_64-linux;
    };
  };
}

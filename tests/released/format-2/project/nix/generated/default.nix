# Written by `gen2nix update`. Change pyproject.toml or uv.lock, not this file.
import ./_library {
  root = ../..;
  generated = ./.;
  plans = {
    default = {
      x86_64-linux = ./default/x86_64-linux;
    };
  };
}

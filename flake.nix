{
  description = "Turns uv.lock into Nix derivations, CUDA included, with no overrides";

  # Only legacyPackages uses it, so `nix flake check` and `show` never fetch it.
  inputs.nixpkgs.url = "github:nixos/nixpkgs/nixos-unstable";

  outputs =
    { self, nixpkgs }:
    let
      generated = import ./nix/generated;
      pinned = generated.load { system = "x86_64-linux"; };
      onNixpkgs =
        system:
        let
          loaded = generated.load { inherit system nixpkgs; };
        in
        {
          vllm-env-nixpkgs = loaded.environments.vllm-env-nixpkgs;
          vllm-env-nixpkgs-shell = loaded.shells.vllm-env-nixpkgs;
          gen2nix = itself system;
        };
      itself = system: import ./nix/package.nix { pkgs = import nixpkgs { inherit system; }; };
    in
    {
      packages.x86_64-linux = {
        inherit (pinned.environments)
          training
          vllm-env
          vllm-env-cu12
          vllm-latest
          ;
        default = pinned.environments.vllm-env;
      };

      devShells.x86_64-linux = {
        inherit (pinned.shells)
          training
          vllm-env
          vllm-env-cu12
          vllm-latest
          ;
        default = pinned.shells.vllm-env;
      };

      checks.x86_64-linux.vllm-links = pinned.environments.vllm-env.checkImports [ "vllm._C" ];

      legacyPackages = {
        x86_64-linux = onNixpkgs "x86_64-linux";
        aarch64-linux = onNixpkgs "aarch64-linux";
        aarch64-darwin.gen2nix = itself "aarch64-darwin";
      };
    };
}

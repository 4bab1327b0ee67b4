{
  # `nix develop` takes its bash from the input of this name. This stand-in, which the dev shell
  # builds, gives it the host's. Put the real address here once you use nixpkgs yourself.
  inputs.nixpkgs.url = "path:/nix/store/h6xzxx1kwqr9i4309sswx39bq1di8ani-source";

  # packages, devShells, apps and checks. `gen2nix update` writes nix/generated.
  outputs = { self, ... }: (import ./nix/generated).flakeOutputs { };
}

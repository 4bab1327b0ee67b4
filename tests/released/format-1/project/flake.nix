{
  # packages, devShells and apps. `gen2nix update` writes nix/generated.
  outputs = { self }: (import ./nix/generated).flakeOutputs { };
}

# The nixpkgs that serves where a flake has none: it gives a Mac all, and old versions of Nix one
# program. Its binary cache has those.
lib: rec {
  tarball = {
    url = "https://github.com/NixOS/nixpkgs/archive/d407951447dcd00442e97087bf374aad70c04cea.tar.gz";
    sha256 = "sha256-8i/87eeoqiGE4yOTjwSA3Eh/ziJRQEmd/unYU+K27sk=";
  };

  # Lix calls itself 2.18 here.
  isUsable = lib.util.atLeast builtins.nixVersion "2.18";

  on =
    system:
    if isUsable then
      import (builtins.fetchTarball tarball) {
        inherit system;
        config = { };
        overlays = [ ];
      }
    else
      lib.util.fail "${system} takes nixpkgs, which needs Nix 2.18. Upgrade Nix, or pass `nixpkgs`.";
}

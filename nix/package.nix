# gen2nix itself, with the programs that it invokes. Nix is the user's own, to match their daemon.
{ pkgs }:
let
  # nixpkgs has no py-rattler, which gen2nix imports only to solve. So micromamba solves here.
  python = pkgs.python3.withPackages (packages: [
    packages.inotify-simple
    packages.isal
    packages.packageurl-python
    packages.packaging
    packages.pydantic
    packages.pyelftools
    packages.pyproject-hooks
    packages.pysocks
    packages.pyyaml
    packages.rich
    packages.setuptools
    packages.shtab
    packages.tomli
    packages.tomlkit
    packages.urllib3
    packages.zstandard
  ]);

  # gen2nix finds nix/lib beside src, so both keep their places.
  source = builtins.path {
    name = "gen2nix-source";
    path = ../.;
    filter =
      path: _type:
      builtins.match "/(src(/.*)?|nix|nix/lib(/.*)?)" (
        builtins.substring (builtins.stringLength (toString ../.)) (-1) path
      ) != null
      && baseNameOf path != "__pycache__";
  };
in
pkgs.writeShellScriptBin "gen2nix" ''
  export GEN2NIX_UV=''${GEN2NIX_UV:-${pkgs.uv}/bin/uv}
  export GEN2NIX_MICROMAMBA=''${GEN2NIX_MICROMAMBA:-${pkgs.micromamba}/bin/micromamba}
  export PATH=$PATH:${pkgs.git}/bin
  exec ${python}/bin/python -I -B -c '
  import sys
  sys.path.insert(0, "${source}/src")
  from gen2nix.cli import main
  sys.exit(main())' "$@"
''

# gen2nix itself, with the programs that it invokes. Nix is the user's own, to match their daemon.
{ pkgs }:
let
  # nixpkgs has no py-rattler, so it comes as a wheel. The version must fit pyproject.toml.
  rattlerWheels = {
    x86_64-linux = {
      platform = "manylinux2014_x86_64.manylinux_2_17_x86_64";
      sha256 = "01f325df4a174af9f7ebdc286f2c8dcda71f9719d2c3a96c8d6768aa76714a6d";
    };
    aarch64-linux = {
      platform = "manylinux_2_28_aarch64";
      sha256 = "30b3a85d4b722cf4337834ccc6d614484de10ae95cb84e00582531f09147ed0a";
    };
  };
  rattler =
    packages:
    packages.buildPythonPackage rec {
      pname = "py-rattler";
      version = "0.30.0";
      format = "wheel";
      src = pkgs.fetchPypi {
        inherit version format;
        inherit (rattlerWheels.${pkgs.stdenv.hostPlatform.system}) platform sha256;
        pname = "py_rattler";
        dist = "cp310";
        python = "cp310";
        abi = "abi3";
      };
      nativeBuildInputs = [ pkgs.autoPatchelfHook ];
      buildInputs = [ pkgs.stdenv.cc.cc.lib ];
      pythonImportsCheck = [ "rattler" ];
    };

  python = pkgs.python3.withPackages (packages: [
    (rattler packages)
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
  export PATH=$PATH:${pkgs.git}/bin
  exec ${python}/bin/python -I -B -c '
  import sys
  sys.path.insert(0, "${source}/src")
  from gen2nix.cli import main
  sys.exit(main())' "$@"
''

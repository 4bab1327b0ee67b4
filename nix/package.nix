# gen2nix itself, with the programs that it invokes. Nix is the user's own, to match their daemon.
{ pkgs }:
let
  inherit (builtins) compareVersions elemAt match;

  # These stand in for a package that nixpkgs lacks, or has in too old a version.
  wheels = {
    py-rattler = {
      version = "0.30.0";
      dist = "cp310";
      abi = "abi3";
      x86_64-linux = {
        platform = "manylinux2014_x86_64.manylinux_2_17_x86_64";
        sha256 = "01f325df4a174af9f7ebdc286f2c8dcda71f9719d2c3a96c8d6768aa76714a6d";
      };
      aarch64-darwin = {
        platform = "macosx_10_12_universal2.macosx_10_12_x86_64.macosx_11_0_arm64";
        sha256 = "61109958a5f0ae70bb4c94d71f7ebd72108661e35422b4bd4a823758aaaff138";
      };
      aarch64-linux = {
        platform = "manylinux_2_28_aarch64";
        sha256 = "30b3a85d4b722cf4337834ccc6d614484de10ae95cb84e00582531f09147ed0a";
      };
    };
    shtab = {
      version = "1.14.2";
      sha256 = "05459b3dcfbae82b2d0ea18bf557e7547a3ac2f42e69d4ca6575ea2ae7383d6d";
    };
    tomli = {
      version = "2.5.0";
      sha256 = "32a7b79ac57a2e83670ce329ccf675798bc5a2094783a63676866b70503f2e2b";
    };
    tomlkit = {
      version = "0.15.3";
      sha256 = "a83ce6de3b648e68dd9b50aabadad749ba823eb58b1d026f3c0a283c4767a9c1";
    };
  };
  isLinux = pkgs.stdenv.hostPlatform.system != "aarch64-darwin";
  fromWheel =
    packages: name:
    let
      wheel = wheels.${name} // wheels.${name}.${pkgs.stdenv.hostPlatform.system} or { };
    in
    packages.buildPythonPackage rec {
      pname = name;
      inherit (wheel) version;
      format = "wheel";
      src = pkgs.fetchPypi rec {
        inherit version format;
        inherit (wheel) sha256;
        pname = builtins.replaceStrings [ "-" ] [ "_" ] name;
        dist = wheel.dist or "py3";
        python = dist;
        abi = wheel.abi or "none";
        platform = wheel.platform or "any";
      };
      nativeBuildInputs = if isLinux then [ pkgs.autoPatchelfHook ] else [ ];
      buildInputs = if isLinux then [ pkgs.stdenv.cc.cc.lib ] else [ ];
    };

  # Each requirement is a name, perhaps an extra, a lower bound, and perhaps an upper one.
  requirementOf =
    line:
    let
      parts = match "([a-z0-9-]+)(\\[.*])?>=([0-9.]+)(,<([0-9.]+))?" line;
      above = elemAt parts 4;
    in
    {
      inherit line;
      name = elemAt parts 0;
      allows =
        version:
        compareVersions version (elemAt parts 2) >= 0
        && (above == null || compareVersions version above < 0);
    };
  pyproject = builtins.fromTOML (builtins.readFile ../pyproject.toml);
  # gen2nix is only slower without isal, which nixpkgs does not build for a Mac.
  isWanted = requirement: requirement.name != "isal" || isLinux;
  requirements = builtins.partition (requirement: requirement.name == "uv") (
    builtins.filter isWanted (map requirementOf pyproject.project.dependencies)
  );
  meeting =
    packages: requirement:
    let
      inherit (requirement) name allows;
    in
    if packages ? ${name} && allows packages.${name}.version then
      packages.${name}
    else if wheels ? ${name} && allows wheels.${name}.version then
      fromWheel packages name
    else
      throw "gen2nix needs ${requirement.line}, which this nixpkgs lacks. Take a newer nixpkgs.";

  uv = meeting pkgs (builtins.head requirements.right);
  # A package of nixpkgs brings none of its extras, and urllib3's for SOCKS is pysocks.
  python = pkgs.python3.withPackages (
    packages: map (meeting packages) requirements.wrong ++ [ packages.pysocks ]
  );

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
  export GEN2NIX_UV=''${GEN2NIX_UV:-${uv}/bin/uv}
  export PATH=$PATH:${pkgs.git}/bin
  exec ${python}/bin/python -I -B -c '
  import sys
  sys.path.insert(0, "${source}/src")
  from gen2nix.cli import main
  sys.exit(main())' "$@"
''

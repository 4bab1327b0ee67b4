# Finds files by name and hash. Addresses come from sources.json, and never change an output path.
{ root, generated }:
let
  inherit (import ./util.nix) atLeast hasPrefix storeName;

  listing = generated + "/sources.json";
  stored = if builtins.pathExists listing then builtins.fromJSON (builtins.readFile listing) else { };
  byPackage = builtins.attrValues (stored.addresses or { });
  addresses = builtins.zipAttrsWith (_: builtins.head) byPackage;

  # Nix never runs the builder of a fixed output that the store has. Otherwise it prints this one.
  fixedOutput =
    {
      name,
      sha256,
      mode,
      url ? null,
    }:
    derivation {
      inherit name url;
      system = "builtin";
      builder =
        if url == null then
          "builtin:${name} is not in the store and cannot be fetched from here: run `gen2nix update`"
        else
          "builtin:fetchurl";
      outputHash = sha256;
      outputHashAlgo = "sha256";
      outputHashMode = mode;
      preferLocalBuild = true;
      impureEnvVars = [
        "all_proxy"
        "http_proxy"
        "https_proxy"
        "no_proxy"
      ];
    };

  # Some things only evaluation can fetch. They land at the fixed output's own path, so what
  # depends on them is the same derivation however they came.
  tree =
    name: sha256: fetched:
    builtins.seq fetched (fixedOutput {
      inherit name sha256;
      mode = "recursive";
    });
in
{
  inputs = stored.inputs or { };

  file =
    fileName: sha256:
    let
      name = storeName fileName;
      address = addresses.${sha256} or null;
      isLocal = address != null && hasPrefix "path:" address;
      path = root + "/${builtins.substring 5 (-1) address}";
      copied = builtins.path {
        inherit name path sha256;
        recursive = false;
      };
    in
    builtins.seq (if isLocal && builtins.pathExists path then copied else null) (fixedOutput {
      inherit name sha256;
      mode = "flat";
      url = if isLocal then null else address;
    });

  git =
    rev: sha256:
    let
      fetched = builtins.fetchGit {
        inherit rev;
        url = addresses.${sha256};
        allRefs = true;
        submodules = true;
      };
    in
    tree "source" sha256 (if addresses ? ${sha256} then fetched.outPath else null);

  # A snapshot holds the files that the flake cannot see, as `update` last saw them.
  snapshot = sha256: tree "source" sha256 null;

  # A seed is an unpacked conda package. Before 2.24, Nix cannot unpack one, and `update` has to.
  seed =
    seed:
    let
      archive = builtins.fetchTarball {
        name = storeName "${seed.name}-parts";
        url = addresses.${seed.sha256};
        sha256 = seed.partsHash;
      };
      name = storeName "${seed.name}-seed";
      unpacked = builtins.fetchTarball {
        inherit name;
        url = "file://${builtins.unsafeDiscardStringContext archive}/pkg-${seed.name}.tar.zst";
        sha256 = seed.treeHash;
      };
      canUnpack = addresses ? ${seed.sha256} && atLeast builtins.nixVersion "2.24";
    in
    tree name seed.treeHash (if canUnpack then unpacked else null);
}

# Finds files by name and hash. URLs come from sources.json, and change no package's output path.
lib:
{
  root,
  generated,
  mayFetch ? true, # Without it, evaluation reaches no server, and a binary cache must step in.
  mkFixedStep ? null,
  pkgs ? null,
  system ? null,
}:
let
  inherit (lib) util;
  outputs = lib.fixedOutputs;
  inherit (util) hasPrefix optionalAttrs storeName;
  inherit (outputs) copyTree hasTree;

  listing = generated + "/sources.json";
  stored = if builtins.pathExists listing then builtins.fromJSON (builtins.readFile listing) else { };
  byPackage = builtins.attrValues (stored.urls or { });
  urls = builtins.zipAttrsWith (_: builtins.head) byPackage;

  absent = "is not in the store and cannot be fetched from here";
  expectedTree = name: sha256: outputs.expected "recursive" name sha256 absent;
  # Lix calls itself 2.18 here, and has none of the later features that are asked for.
  nixIsAtLeast = util.atLeast builtins.nixVersion;

  unpackers =
    if pkgs != null || !lib.pinnedNixpkgs.isUsable then pkgs else lib.pinnedNixpkgs.on system;
in
rec {
  file =
    fileName: sha256:
    let
      name = storeName fileName;
      url = urls.${sha256};
      expected = outputs.expected "flat" name sha256 absent;
      path = root + "/${builtins.substring 5 (-1) url}";
      copied = builtins.path {
        inherit name path sha256;
        recursive = false;
      };
    in
    if !urls ? ${sha256} then
      expected
    else if hasPrefix "path:" url then
      builtins.seq (if builtins.pathExists path then copied else null) expected
    # Only `update` fetches a file out of a git repository. Evaluation cannot tell whether the store
    # has a single file, so it would clone each time, and without the project's credentials.
    else if builtins.match ".*#[0-9a-f]{40}:.+" url != null then
      expected
    else
      outputs.fromUrl name sha256 url;

  # The hash is that of git's own checkout, in which .gitattributes apply. Nix applies them only
  # before 2.20, so a build makes up for the line ends.
  git =
    rev: sha256:
    let
      withLfs = builtins.match "(.*)#lfs" urls.${sha256};
      lfs = withLfs != null;
      canFetch = mayFetch && urls ? ${sha256} && (!lfs || nixIsAtLeast "2.27");
      clone = builtins.fetchGit (
        optionalAttrs lfs { inherit lfs; }
        // {
          inherit rev;
          url = if lfs then builtins.head withLfs else urls.${sha256};
          allRefs = true;
          submodules = true;
        }
      );
      hint = "gen2nix: if Nix cannot log in to this repository, run `gen2nix update`, which can.";
      src = builtins.addErrorContext hint (copyTree "source" clone.outPath);
      expected = expectedTree "source" sha256;
    in
    if !canFetch || hasTree "source" sha256 || src == expected.outPath then
      expected
    else if stored ? crlf.${sha256} then
      mkFixedStep "source.local.convert_line_ends" (outputs.hashed "recursive" sha256) {
        name = "source";
        inherit src;
        crlf = stored.crlf.${sha256};
      }
    else
      outputs.expected "recursive" "source" sha256 "of commit ${rev} differs as this Nix fetches it";

  # A snapshot holds the files that the flake cannot see, as `update` last saw them.
  snapshot = expectedTree "source";

  # A seed is an unpacked conda package, without the directories that no first build reads. Lix and
  # Nix before 2.24 cannot unpack one, so there nixpkgs does, or `update`.
  seed =
    seed:
    let
      unpack =
        name: url: sha256: leftOut:
        builtins.path {
          inherit name;
          path = builtins.fetchTarball { inherit name url sha256; };
          filter = path: _: !builtins.elem (baseNameOf path) leftOut;
        };
      inherit (seed) keptHash;
      name = storeName "${seed.name}-seed";
      partsName = storeName "${seed.name}-parts";
      parts = unpack partsName urls.${seed.sha256} seed.partsHash [ ];
      inner = "file://${builtins.unsafeDiscardStringContext parts}/pkg-${seed.name}.tar.zst";
      # A read-only evaluation copies nothing, and needs no seed either.
      hasParts = builtins.seq parts (hasTree partsName seed.partsHash);
      shouldUnpack = mayFetch && urls ? ${seed.sha256} && !hasTree name keptHash;
      expected = expectedTree name keptHash;
      byNixpkgs = unpackers.runCommand name (
        outputs.hashed "recursive" keptHash
        // {
          src = file "${seed.name}.conda" seed.sha256;
          leftOut = seed.leftOut or [ ];
          nativeBuildInputs = [ unpackers.libarchive ];
        }
      ) "source ${util.storeFile "builders" "unpack-seed.sh"}";
    in
    if !shouldUnpack then
      expected
    else if nixIsAtLeast "2.24" then
      builtins.seq (
        if hasParts then unpack name inner seed.treeHash (seed.leftOut or [ ]) else null
      ) expected
    else if unpackers != null then
      byNixpkgs
    else
      expected;
}

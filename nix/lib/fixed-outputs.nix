# A fixed output's path follows from its name and hash. So what depends on it is the same
# derivation whether `update`, evaluation, a build or a binary cache brought it.
lib: rec {
  fromUrl =
    name: sha256: url:
    fixed "flat" name sha256 "builtin:fetchurl" url;

  # Nix never runs the builder of a fixed output that the store has. Otherwise it prints this one.
  expected =
    mode: name: sha256: problem:
    fixed mode name sha256 "builtin:${name} ${problem}: run `gen2nix update`" null;

  hashed = mode: sha256: {
    outputHash = sha256;
    outputHashAlgo = "sha256";
    outputHashMode = mode;
  };

  fixed =
    mode: name: sha256: builder: url:
    derivation (
      hashed mode sha256
      // {
        inherit name builder url;
        system = "builtin";
        preferLocalBuild = true;
        impureEnvVars = [
          "all_proxy"
          "http_proxy"
          "https_proxy"
          "no_proxy"
        ];
      }
    );

  # Pure evaluation cannot look at the store, but `builtins.path` calls its filter only if the
  # store lacks the tree.
  hasTree =
    name: sha256:
    (builtins.tryEval (
      builtins.path {
        inherit name sha256;
        path = ./.;
        filter = _: _: throw "gen2nix: ${name} is not in the store yet";
      }
    )).success;

  # Nix 2.35 and Determinate Nix only mount what they fetch. This puts it on the disk.
  copyTree = name: path: builtins.path { inherit name path; };
}

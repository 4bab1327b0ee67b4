# Gives the name, version and licences of packages and of their inputs, by the path of each output.
lib: packages:
let
  inherit (builtins) concatMap filter isAttrs;

  pathOf = package: builtins.unsafeDiscardStringContext package.outPath;
  toList = value: if builtins.isList value then value else [ value ];
  # An input may be a path or null, and one that nixpkgs refuses throws.
  isPackage = it: (builtins.tryEval (isAttrs it && it ? drvPath && pathOf it != "")).value;
  nodes =
    list:
    map (package: {
      key = pathOf package;
      inherit package;
    }) (filter isPackage list);

  inputsOf =
    { package, ... }:
    nodes (
      map (output: package.${output} or null) package.outputs or [ ]
      ++ package.buildInputs or [ ]
      ++ package.propagatedBuildInputs or [ ]
      # A compiler's wrapper has its parts in these.
      ++ map (part: package.${part} or null) [
        "bintools"
        "cc"
        "libc"
      ]
    );

  licence =
    it: if isAttrs it then it.spdxId or it.fullName or it.shortName or "unknown" else toString it;
  describe =
    { key, package }:
    {
      name = key;
      value = {
        name = package.pname or (builtins.parseDrvName package.name).name;
        version = package.version or (builtins.parseDrvName package.name).version;
        licences = concatMap (it: map licence (toList it)) (toList (package.meta.license or [ ]));
      };
    };
in
builtins.listToAttrs (
  map describe (
    builtins.genericClosure {
      startSet = nodes packages;
      operator = inputsOf;
    }
  )
)

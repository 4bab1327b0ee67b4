# Gives the name, version and licences of packages and of their inputs, by the path of each output.
lib: packages:
let
  inherit (builtins) concatMap filter isAttrs;

  pathOf = package: builtins.unsafeDiscardStringContext package.outPath;
  toList = value: if builtins.isList value then value else [ value ];
  # An input may be a path or null, and one that nixpkgs refuses throws.
  isPackage =
    input: (builtins.tryEval (isAttrs input && input ? drvPath && pathOf input != "")).value;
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
    license:
    if isAttrs license then
      license.spdxId or license.fullName or license.shortName or "unknown"
    else
      toString license;
  describe =
    { key, package }:
    {
      name = key;
      value = {
        name = package.pname or (builtins.parseDrvName package.name).name;
        version = package.version or (builtins.parseDrvName package.name).version;
        licences = concatMap (licenses: map licence (toList licenses)) (
          toList (package.meta.license or [ ])
        );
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

# The few helpers of nixpkgs' lib that this library needs, since `pinned` has no nixpkgs.
lib: rec {
  optionalAttrs = condition: attrs: if condition then attrs else { };

  optionals = condition: list: if condition then list else [ ];

  optionalString = condition: text: if condition then text else "";

  genAttrs =
    names: make:
    builtins.listToAttrs (
      map (name: {
        inherit name;
        value = make name;
      }) names
    );

  unique = builtins.foldl' (seen: x: if builtins.elem x seen then seen else seen ++ [ x ]) [ ];

  # These join one attribute of several sets, which some may lack, into one list or one set.
  gatherLists = sets: name: builtins.concatMap (set: set.${name} or [ ]) sets;
  gatherSets = sets: name: builtins.foldl' (all: set: all // set.${name} or { }) { } sets;

  findFirst =
    test: fallback: list:
    if list == [ ] then
      fallback
    else if test (builtins.head list) then
      builtins.head list
    else
      findFirst test fallback (builtins.tail list);

  # This finds the first of several dotted names that a set has. A removed attribute throws.
  lookUp =
    set: names:
    let
      get = name: builtins.foldl' (at: key: at.${key} or null) set (splitString "\\." name);
      attempt = name: builtins.tryEval (get name);
    in
    (findFirst (result: result.success && result.value != null) { value = null; } (map attempt names))
    .value;

  # nixpkgs throws for a package that it, or one of its inputs, does not support on the platform.
  isBuildable = package: package != null && (builtins.tryEval package.drvPath).success;

  # This gives nixpkgs' name of an interpreter such as "3.14t".
  pythonAttribute =
    python: "python${builtins.replaceStrings [ "." "t" ] [ "" "FreeThreading" ] python}";

  splitString = separator: text: builtins.filter builtins.isString (builtins.split separator text);

  characters = text: builtins.genList (n: builtins.substring n 1 text) (builtins.stringLength text);

  hasPrefix = prefix: text: builtins.substring 0 (builtins.stringLength prefix) text == prefix;

  quote = text: "'${builtins.replaceStrings [ "'" ] [ "'\\''" ] text}'";

  # This tells whether a path is one of a list, or lies below one.
  isBelow = list: path: builtins.any (parent: hasPrefix (parent + "/") (path + "/")) list;

  # A plan names a library by its soname, or else by the package that provides it.
  isSoname = name: builtins.match ".*\\.so(\\..*)?" name != null;

  isMac = platform: platform == "aarch64-darwin";

  atLeast = version: minimum: builtins.compareVersions version minimum >= 0;

  # This must agree with `store_name` in the generator, which stores files by this name.
  storeName =
    name:
    let
      parts = splitString "[^A-Za-z0-9+._=-]+" name;
    in
    builtins.substring 0 180 (builtins.concatStringsSep "_" parts);

  # These put files of builders.json into the store. A path follows from that file's text alone, so
  # an edit of another file rebuilds nothing.
  storeFiles = group: builtins.mapAttrs builtins.toFile lib.files.${group};
  storeFile = group: name: (storeFiles group).${name};

  fail = message: throw "gen2nix: ${message}";

  warn = message: builtins.trace "gen2nix: warning: ${message}";
}

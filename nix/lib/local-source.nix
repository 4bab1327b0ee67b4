# The files of a local package, as attributes of its derivation. The backend gets all that git
# tracks in the folder, and what `update` saw it read elsewhere.
lib:
{
  root,
  sources,
  folder,
  isNamed ? _: false, # This tells which of the files that may hold secrets are wanted.
}:
let
  inherit (lib) util;

  at = path: root + "/${path}";
  isBelow = util.isWithin "/";
  hasFiles = path: builtins.pathExists (at path) && builtins.readDir (at path) != { };

  # Litter is what tools leave behind, and a flake without git sees it too. `result` changes with
  # each build, and would cause the next.
  isLitter =
    relative: type:
    let
      isLike = pattern: builtins.match pattern (baseNameOf relative) != null;
      ofTools = if type == "symlink" then "result(-.*)?|\\.venv" else "\\.(venv|direnv|gen2nix)";
      mayBeSecret = isLike "\\.env.*|\\.(git-credentials|netrc|npmrc|pypirc)|pip\\.conf|uv\\.toml";
    in
    isLike "__pycache__|\\.git"
    || !isTaken relative && (isLike ofTools || mayBeSecret && !isNamed relative);
  isTaken = isBelow (folder.entries or [ ] ++ folder.outside or [ ]);

  # Only a plan of format 1 has `include`.
  isOwn =
    relative:
    (!folder ? include || isBelow folder.include relative) && !isBelow (folder.exclude or [ ]) relative;
  isOnTheWay = relative: builtins.any (util.hasPrefix "${relative}/") folder.outside;
  isSurrounding = relative: isBelow folder.outside relative || isOnTheWay relative;

  filtered =
    path: keep:
    builtins.path {
      name = "source";
      path = at path;
      filter =
        file: type:
        let
          relative = builtins.substring (builtins.stringLength (toString (at path)) + 1) (-1) file;
        in
        keep relative file && !isLitter relative type;
    };

  own =
    keep:
    if hasFiles folder.path then
      filtered folder.path (relative: file: isOwn relative && keep relative file)
    else if folder ? copy then
      null
    else
      util.fail "${folder.path} is gone, or git does not track it. Run `gen2nix update`.";

  isCode =
    file:
    builtins.match ".*\\.py" file != null
    && baseNameOf file != "__init__.py"
    && builtins.pathExists "${dirOf file}/__init__.py";

  modulesBelow =
    prefix:
    let
      types = builtins.readDir (at "${folder.path}/${prefix}");
      visit =
        name:
        let
          relative = prefix + name;
        in
        if !isOwn relative || isLitter relative types.${name} then
          [ ]
        else if types.${name} == "directory" then
          modulesBelow "${relative}/"
        else
          util.optionals (types.${name} == "regular" && builtins.match ".*\\.py" name != null) [ relative ];
    in
    builtins.concatMap visit (builtins.attrNames types);

  # With `?submodules=1` the flake has the submodules itself.
  needsCopy = folder ? copy && !(folder ? submodules && builtins.all hasFiles folder.submodules);
in
{
  inherit own;
  attrs = {
    src = own (_: _: true);
  }
  // util.optionalAttrs (folder ? top) { inherit (folder) place; }
  // util.optionalAttrs (folder ? outside && hasFiles folder.top) {
    surroundings = filtered folder.top (relative: _: isSurrounding relative);
  }
  // util.optionalAttrs needsCopy { unseen = sources.snapshot folder.copy; };

  # An editable build takes less, so that an edit leaves the dev shell as it is. One with
  # compiled code goes without the modules that it only copies. Any other takes only the entries
  # that its wheel comes from, and with "layout" the layout of the packages, not their code.
  editableAttrs =
    entry:
    let
      isCopied = module: !isBelow entry.steering module;
      stubs = util.optionals (entry ? steering && hasFiles folder.path) (
        builtins.filter isCopied (modulesBelow "")
      );
      isStub = util.genAttrs stubs (_: true);
      isNeeded = file: !(entry.editable == "layout" && isCode file);
    in
    if entry.editable == "compiled" then
      {
        inherit stubs;
        isCompiled = true;
        src = own (relative: _: !isStub ? ${relative});
      }
    else
      { src = own (relative: file: (!folder ? entries || isTaken relative) && isNeeded file); };
}

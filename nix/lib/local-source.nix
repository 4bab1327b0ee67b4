# The files of a local package, as attributes of its derivation. The backend gets all that git
# tracks in the directory, and what its trial build needed elsewhere.
lib:
{
  root,
  sources,
  directory,
  isNamed ? _: false, # This tells which of the files that may hold secrets are wanted.
}:
let
  inherit (lib) util;

  at = path: root + "/${path}";
  inherit (util) isBelow;
  hasFiles = path: builtins.pathExists (at path) && builtins.readDir (at path) != { };

  # A flake without git also sees what tools leave behind. `result` changes with each build, and
  # would cause the next.
  isLeftOut =
    taken: relative: type:
    let
      isLike = pattern: builtins.match pattern (baseNameOf relative) != null;
      ofTools = if type == "symlink" then "result(-.*)?|\\.venv" else "\\.(venv|direnv|gen2nix)";
      mayBeSecret = isLike lib.freshness.keys.may-hold-secrets;
    in
    isLike "__pycache__|\\.git"
    || !isBelow taken relative && (isLike ofTools || mayBeSecret && !isNamed relative);
  entries = directory.entries or [ ];
  outside = directory.outside or [ ];
  extent = directory.extent or "entries";

  isOwn = relative: !isBelow (directory.exclude or [ ]) relative;
  ofTheFlake = map (name: toString (at name)) [
    "flake.lock"
    "flake.nix"
    "nix/generated"
  ];
  isSurrounding =
    relative: file:
    if extent == "repository" then
      !builtins.elem file ofTheFlake
    else
      isBelow outside relative || builtins.any (util.hasPrefix "${relative}/") outside;

  filtered =
    path: taken: keep:
    builtins.path {
      name = "source";
      path = at path;
      filter =
        file: type:
        let
          relative = builtins.substring (builtins.stringLength (toString (at path)) + 1) (-1) file;
        in
        keep relative file && !isLeftOut taken relative type;
    };

  own =
    keep:
    if hasFiles directory.path then
      filtered directory.path entries (relative: file: isOwn relative && keep relative file)
    else if directory ? copy then
      null
    else
      util.fail "${directory.path} is gone, or git does not track it. Run `gen2nix update`.";

  isCode =
    file:
    builtins.match ".*\\.py" file != null
    && baseNameOf file != "__init__.py"
    && builtins.pathExists "${dirOf file}/__init__.py";

  modulesBelow =
    prefix:
    let
      types = builtins.readDir (at "${directory.path}/${prefix}");
      visit =
        name:
        let
          relative = prefix + name;
        in
        if !isOwn relative || isLeftOut entries relative types.${name} then
          [ ]
        else if types.${name} == "directory" then
          modulesBelow "${relative}/"
        else
          util.optionals (types.${name} == "regular" && builtins.match ".*\\.py" name != null) [ relative ];
    in
    builtins.concatMap visit (builtins.attrNames types);

  # With `?submodules=1` the flake has the submodules itself.
  needsCopy =
    directory ? copy && !(directory ? submodules && builtins.all hasFiles directory.submodules);
in
{
  inherit own;
  attrs = {
    src = own (_: _: true);
  }
  // util.optionalAttrs (directory ? repoRoot) { repoSubdirectory = directory.subdirectory; }
  // util.optionalAttrs ((outside != [ ] || extent == "repository") && hasFiles directory.repoRoot) {
    surroundings = filtered directory.repoRoot outside isSurrounding;
  }
  // util.optionalAttrs needsCopy { untrackedInputs = sources.snapshot directory.copy; };

  # An editable build takes less, so that an edit leaves the dev shell as it is. One with
  # compiled code goes without the modules that it only copies. Any other takes only the entries
  # that its wheel comes from, and with "layout" the layout of the packages, not their code.
  editableAttrs =
    entry:
    let
      isCopied = module: !isBelow entry.buildTimeModules module;
      stubs = util.optionals (entry ? buildTimeModules && hasFiles directory.path) (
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
      {
        src = own (
          relative: file: (entries == [ ] || extent != "entries" || isBelow entries relative) && isNeeded file
        );
      };
}

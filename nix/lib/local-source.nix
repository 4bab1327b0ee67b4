# A folder of the project, without what cannot affect its wheel.
{
  root,
  path,
  include ? null,
  exclude ? [ ],
  # An editable build needs the layout of the packages, not their code.
  layoutOnly ? false,
}:
let
  inherit (import ./util.nix) hasPrefix splitString;

  folder = root + "/${path}";
  prefixLength = builtins.stringLength (toString folder) + 1;
  litter = "__pycache__|\\.(git|venv|direnv|gen2nix|.*_cache)|.*\\.(egg-info|pyc)|result(-.*)?";

  isListed = list: relative: builtins.any (entry: hasPrefix "${entry}/" "${relative}/") list;
  isCode =
    file:
    builtins.match ".*\\.py" file != null
    && baseNameOf file != "__init__.py"
    && builtins.pathExists "${dirOf file}/__init__.py";
in
builtins.path {
  name = "source";
  path = folder;
  filter =
    file: _type:
    let
      relative = builtins.substring prefixLength (-1) file;
    in
    builtins.match litter (baseNameOf file) == null
    && (include == null || builtins.elem (builtins.head (splitString "/" relative)) include)
    && !isListed exclude relative
    && !(layoutOnly && isCode file);
}

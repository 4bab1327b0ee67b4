# Gives the first file that has changed since an environment's plan was made, or null.
lib:
{
  name,
  plan,
  checkout,
  sources,
  ...
}:
let
  inherit (lib.util) findFirst genAttrs optionals;
  inherit (lib) digests;
  inputs = sources.inputs.${name} or { };

  at = file: checkout.root + "/${file}";
  asSet = list: genAttrs list (_: null);
  hasChanged =
    file:
    let
      recorded = asSet (builtins.concatLists (builtins.attrValues (inputs.files.${file} or { })));
    in
    builtins.pathExists (at file)
    && !builtins.any (found: asSet found == recorded) (digests.ofFile (at file));

  # Nothing is recorded of a file that git ignores, so a new one counts only where git has filtered.
  unrecorded = builtins.filter (file: !inputs.files ? ${file}) (inputs.optional or [ ]);
  files = builtins.attrNames (inputs.files or { }) ++ optionals checkout.isFiltered unrecorded;

  # A plan of format 1 stays until its own environment is updated, and has nothing to compare with.
  haveSettingsChanged =
    plan ? settings
    && builtins.pathExists (at "pyproject.toml")
    && digests.ofSettings (at "pyproject.toml") name != plan.settings;
in
if haveSettingsChanged then "pyproject.toml" else findFirst hasChanged null files

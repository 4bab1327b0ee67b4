# Applies the user's overlay to a plan's packages, and says which packages it adds.
lib:
{
  plan,
  overlay,
  allPackages, # The project's other plans have some of these.
  ...
}:
planned:
let
  inherit (builtins) elem filter head;
  inherit (lib) util;

  normal = builtins.replaceStrings (util.characters "ABCDEFGHIJKLMNOPQRSTUVWXYZ_.") (
    util.characters "abcdefghijklmnopqrstuvwxyz--"
  );

  changed = overlay packages planned;
  names = builtins.attrNames changed;
  new = filter (name: !elem name allPackages) names;
  misspelt = filter (name: elem (normal name) allPackages) new;
  joined = filter (name: plan.packages.${name} or { } ? partOf) names;

  packages =
    if misspelt != [ ] then
      util.fail "the overlay sets ${head misspelt}. Write it as ${normal (head misspelt)}."
    else if joined != [ ] then
      util.fail ''
        the overlay sets ${head joined}, which is built as one with ${
          plan.packages.${head joined}.partOf
        }, since they link each other.
        Override that package instead.''
    else
      planned // changed;

  hint = name: "gen2nix: the lock has no ${name}, so the overlay must define it without `prev`.";
  packageOf =
    name:
    if builtins.addErrorContext (hint name) (packages.${name} ? outPath) then
      packages.${name}
    else
      util.fail "the overlay sets ${name}, which is no package. A helper belongs in a `let`.";

  # nixpkgs marks its Python packages in this way, and lists all that each of them imports.
  isLacking = input: input ? pythonModule && !planned ? ${normal (input.pname or input.name)};
  withRequirements = package: [ package ] ++ filter isLacking (package.requiredPythonModules or [ ]);
  propagatedBy = name: filter isLacking (packages.${name}.propagatedBuildInputs or [ ]);
in
{
  inherit packages names;

  # This gives what an environment of these packages gets beyond the lock.
  addedTo =
    ids:
    util.unique (
      builtins.concatMap withRequirements (
        map packageOf new ++ builtins.concatMap propagatedBy (filter (name: elem name ids) names)
      )
    );
}

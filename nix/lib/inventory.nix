# Says which store path is which part of an environment, for `gen2nix sbom`. Only the `roots` are
# built for it.
lib:
{
  name,
  plan,
  system,
  environment,
  ...
}:
roots:
let
  pathOf = package: builtins.unsafeDiscardStringContext "${package}";
  inherit (environment) isReplaced;
  ids = builtins.attrNames environment.parts.packages;
  ofPackage = id: {
    path = pathOf environment.parts.packages.${id};
    source = pathOf (environment.parts.packages.${id}.src or "");
    replaced = isReplaced id;
    cycle = plan.packages.${id}.cycle or [ ];
  };
  suppliers = map (id: (system.component plan.packages.${id}.component).inputs) (
    builtins.filter isReplaced ids
  );
  used = builtins.concatLists suppliers ++ environment.toolchain ++ environment.parts.libraries;
in
system.mkStep "environment.write_inventory" {
  name = "${name}-inventory";
  inventory = {
    inherit roots;
    project = plan.pname or name;
    version = plan.version or "";
    packages = lib.util.genAttrs ids ofPackage;
    toolchain = map pathOf environment.toolchain;
    compilers = lib.util.optionalString (system.compilers != null) (pathOf system.compilers);
    site = "lib/python${plan.python}/site-packages";
    python = pathOf system.basics.python;
    layers = builtins.mapAttrs (_: pathOf) (system.layers or { });
    described = (system.describe or (_: { })) (roots ++ used ++ environment.parts.programs);
  };
}

# One entry of a plan, as a derivation. Only what its ELF files link is an input.
lib:
{
  plan,
  system,
  sources,
  packages,
  buildFromSource,
  ...
}:
id: entry:
let
  inherit (lib) util;

  members = [ entry ] ++ map (other: plan.packages.${other}) (entry.cycle or [ ]);
  gather = name: util.unique (util.gatherLists members name);
  links = util.gatherSets members "links";
  fromSystem = util.genAttrs (gather "systemLibraries") system.library;
  suppliers = builtins.mapAttrs (_: other: packages.${other}) links // fromSystem;

  # Nix adds the name of any output but `out` to the derivation's own.
  nameInStore =
    input: input.name + util.optionalString (input.outputName or "out" != "out") "-${input.outputName}";

  named = {
    pname = entry.name or id;
    # The plan has the version of one commit, and only the build can tell whether this is that one.
    version = if entry ? local.commit then "dynamic" else entry.version;
  };

  common = named // {
    buildInputs =
      map (other: packages.${other}) (util.unique (builtins.attrValues links ++ entry.mayLink or [ ]))
      ++ util.unique (builtins.attrValues fromSystem);
    # Suppliers go by name, so that an override can really take an input away.
    linkedFrom = builtins.mapAttrs (_: nameInStore) suppliers;
    buildOnly = [ ];
    copies = util.gatherSets members "copies";
    optionalPlugins = gather "optionalPlugins";
    untouched = gather "untouched";
    programLibraries = util.unique (map system.library (gather "programLoads"));
    autoPatchelfIgnoreMissingDeps = gather "ignoreMissing";
  };

  wheelOf = member: [
    member.wheel
    (sources.file member.wheel member.sha256)
  ];
  fromWheel = system.mkPackage (
    common
    // {
      inherit (entry) wheel;
      src = sources.file entry.wheel entry.sha256;
      pruned = gather "pruned";
      cut = gather "cut";
      # A set would lose the order, in which the later wheel's file wins.
      cycle = map wheelOf (builtins.tail members);
    }
  );

  outcome = system.component entry.component;
  shim = system.mkStep "install.shim.build" (
    named
    // util.genAttrs [ "includes" "libraries" "modules" "sonames" ] (_: [ ])
    // entry.shim
    // {
      buildInputs = outcome.inputs;
      component = entry.component.name;
    }
  );
in
if entry ? partOf then
  packages.${entry.partOf}
else if entry ? build then
  buildFromSource id entry common
else if entry ? shim && outcome.supplier == "system" then
  shim
else
  fromWheel

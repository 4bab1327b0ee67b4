# The pinned system: conda-forge binaries by hash. It needs no other flake, and no shell.
lib:
{
  name,
  plan,
  directory,
  sources,
  ...
}@context:
let
  inherit (lib) util;

  pins = builtins.fromJSON (builtins.readFile (directory + "/pins.json"));
  layers = lib.pinnedLayers (context // { inherit pins driverFinder; });
  python = "${layers.python}/bin/python${plan.python}";
  shellLayer =
    layers.shell
      or (util.fail "the channel had no bash for ${plan.platform}; use system = \"nixpkgs\".");
  shell = "${shellLayer}/bin/bash";

  hooks = [
    "postPatch"
    "preBuild"
    "postInstall"
    "postFixup"
  ];

  # An override may change the attributes that are there, and add those that are `known`.
  overridable =
    known: make: attrs:
    make (
      removeAttrs attrs [
        "meta"
        "passthru"
      ]
    )
    // attrs.passthru or { }
    // builtins.intersectAttrs { meta = null; } attrs
    // {
      overrideAttrs = change: overridable known make (lib.overrides.onlyKnown known attrs change);
    };

  run =
    group: steps: attrs:
    derivation (
      attrs.env or { }
      // util.optionalAttrs (group != "bootstrap" && group != "tools") { PYTHONPATH = tools; }
      // {
        name = util.storeName (attrs.name or "${attrs.pname}-${attrs.version}");
        system = plan.platform;
        builder = python;
        args = [
          "-S"
          "-B"
          "-u"
          lib.steps.${group}
        ]
        ++ util.splitString " " steps;
        PYTHONHASHSEED = "0";
        PYTHONUTF8 = "1";
        passAsFile = [ "gen2nixAttrs" ];
        gen2nixAttrs = builtins.toJSON (
          {
            inherit python;
            inherit (plan) platform;
            patchelf = "${layers.patchelf}/bin/patchelf";
            ambientLibraries = [ "${layers.python}/lib" ];
          }
          // util.optionalAttrs (attrs ? backend || builtins.any (hook: attrs ? ${hook}) hooks) {
            inherit shell;
            hooks = builtins.intersectAttrs (util.genAttrs hooks (_: null)) attrs;
            buildTools = [ shellLayer ];
          }
          // attrs
        );
      }
    )
    // builtins.intersectAttrs {
      pname = null;
      version = null;
      src = null;
      buildInputs = null;
    } attrs;

  tools = run "tools" "bootstrap.layer.build_tools" {
    name = "gen2nix-tools";
    wheels = map (tool: sources.file tool.wheel tool.sha256) (builtins.attrValues plan.tools);
  };
  mkStep = steps: overridable [ ] (run (builtins.head (util.splitString "\\." steps)) steps);

  package = lib.pinnedPackage { inherit run; };

  compilers = layers.compilers or null;
  # The wrappers keep the compilers' derivation in the store, and depend on none of its output.
  compilersOnDemand = mkStep "shell.build_compiler_wrappers" {
    name = "compilers-on-demand";
    program = util.storeFile "runtime" "compiler.py";
    derivation = builtins.unsafeDiscardOutputDependency compilers.drvPath;
    compilers = builtins.unsafeDiscardStringContext compilers.outPath;
  };
  driverFinder = "${
    mkStep "bootstrap.layer.build_driver_finder" {
      name = "driver-finder";
      src = util.storeFile "runtime" "driver-finder.c";
      compiler = "${layers.compilers}/bin/cc";
    }
  }/lib/driver-finder.so";
in
assert
  context.python == null && context.cudaPackages == null
  || util.fail "${name} is on the pinned system, which takes no `python` or `cudaPackages`.";
{
  inherit
    python
    shell
    compilers
    compilersOnDemand
    driverFinder
    layers
    mkStep
    ;
  inherit (package) compile forBuild;
  cudaHome = layers.cuda-toolkit or null;
  cudaVariables = { };
  certificates = null;
  basics = {
    inherit (layers) python;
    tools = [ shellLayer ];
    certificates = "${layers.python}/ssl/cacert.pem";
    timeZones = layers.python;
  };

  library = soname: layers.${plan.systemLibraries.${soname}};
  expectations = soname: pins.layers.${plan.systemLibraries.${soname}};
  development = _soname: [ ];
  inputsOf = id: _names: rec {
    packages = [ ];
    development = util.optionals (layers ? "development-${id}") [ layers."development-${id}" ];
    relocateTo = util.optionalString (development != [ ]) (layers.libraries or "");
  };
  buildTool = name: [ layers.${plan.systemPrograms.${name}} ];
  program = name: {
    package = layers.${plan.systemPrograms.${name}};
    names = pins.layers.${plan.systemPrograms.${name}}.programs.${name};
  };
  component = component: {
    reason = "the plan says so";
    supplier = "system";
    inputs = [ layers.${component.name} ];
  };

  mkPackage = attrs: overridable (package.takes attrs) package.buildPackage attrs;

  mkShell = overridable [ "nativeBuildInputs" ] (
    attrs:
    let
      programs = map (package: "${package}/bin:") (attrs.nativeBuildInputs or [ ]);
    in
    derivation (
      attrs.env
      // {
        inherit (attrs) name;
        system = plan.platform;
        builder = shell;
        args = [
          "-c"
          ": > $out"
        ];
        outputs = [ "out" ];
        shellHook = ''
          PATH=${builtins.concatStringsSep "" programs}''${PATH#/path-not-set:}
          ${attrs.shellHook}
        '';
      }
    )
  );
}

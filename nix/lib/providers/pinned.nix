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
  inherit (lib.pinnedLayers (context // { inherit pins driverFinder; })) layers zstd;
  python = "${layers.python}/bin/python${plan.python}";
  shellLayer =
    layers.shell
      or (util.fail "conda-forge had no bash for ${plan.platform}; use system = \"nixpkgs\".");
  shell = "${shellLayer}/bin/bash";

  inherit (lib.overrides) overridable;

  # Each phase is a step, or a `line` of bash. Only a package with a `script` runs the lines.
  run =
    group: phases: attrs:
    let
      modules = util.optionalAttrs (group != "bootstrap" && group != "tools") { PYTHONPATH = tools; };
      command = [
        "-S"
        "-B"
        "-u"
        lib.steps.${group}
      ];
      inPython = modules // {
        builder = python;
        args = command ++ builtins.filter builtins.isString phases;
        passAsFile = [ "gen2nixAttrs" ];
      };
      programs = builtins.filter (input: input != null) (
        attrs.nativeBuildInputs or [ ] ++ [ shellLayer ]
      );
      inBash = {
        builder = shell;
        args = [ (util.storeFile "builders" "hooks.sh") ];
        passAsFile = [
          "gen2nixAttrs"
          "gen2nixScript"
        ];
        gen2nixScript = ''
          export PATH=${builtins.concatStringsSep ":" (map (input: "${input}/bin") programs)}
          python=${python}
          step() { PYTHONPATH=${tools} ${python} ${toString command} "$1"; }
          ${attrs.script}
          ${builtins.concatStringsSep "\n" (map (phase: phase.line or "step ${phase}") phases)}
        '';
      };
    in
    derivation (
      attrs.env or { }
      // (if attrs ? script then inBash else inPython)
      // {
        name = util.storeName (attrs.name or "${attrs.pname}-${attrs.version}");
        system = plan.platform;
        PYTHONHASHSEED = "0";
        PYTHONUTF8 = "1";
        gen2nixAttrs = builtins.toJSON (
          {
            inherit python;
            inherit (plan) platform;
            patchelf = "${layers.patchelf}/bin/patchelf";
            ambientLibraries = [ "${layers.python}/lib" ];
          }
          // util.optionalAttrs (attrs ? backend) {
            inherit shell;
            buildTools = [ shellLayer ];
          }
          // removeAttrs attrs [
            "env"
            "meta"
            "passthru"
          ]
        );
      }
    );

  tools = run "tools" [ "bootstrap.layer.build_tools" ] {
    name = "gen2nix-tools";
    wheels = map (tool: sources.file tool.wheel tool.sha256) (builtins.attrValues plan.tools);
  };
  mkStep =
    steps:
    overridable { } (run (builtins.head (util.splitString "\\." steps)) (util.splitString " " steps));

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

  withBash =
    name: script: attrs:
    derivation (
      attrs
      // {
        inherit name;
        system = plan.platform;
        builder = shell;
        args = [
          "-c"
          script
        ];
      }
    );
  # `nix develop` and `nix-shell` both source the file `setup` of a derivation's `stdenv`.
  # Nix kills a builder that closes its output before it ends, as `cp` does, so bash must stay.
  shellSetup =
    withBash "shell-setup"
      "PATH=${shellLayer}/bin; mkdir $out; cp ${util.storeFile "builders" "shell-setup.sh"} $out/setup && exit"
      { };
  buildShell =
    attrs:
    assert package.takesVariables attrs [ ];
    withBash attrs.name ": > $out" (
      attrs.env
      // {
        inherit (attrs) nativeBuildInputs shellHook;
        buildInputs = attrs.buildInputs or [ ];
        outputs = [ "out" ];
        stdenv = shellSetup;
      }
    );
in
assert
  context.python == null && context.cudaPackages == null
  || util.fail "${name} is on conda-forge, which takes no `python` or `cudaPackages`.";
{
  inherit
    python
    shell
    compilers
    compilersOnDemand
    driverFinder
    layers
    mkStep
    zstd
    ;
  inherit (package) compile forBuild;
  cudaHome = layers.cuda-toolkit or null;
  cudaVariables = { };
  basics = {
    inherit (layers) python;
    tools = [ shellLayer ];
    certificates = "${layers.python}/ssl/cacert.pem";
    timeZones = "${layers.python}/share/zoneinfo";
    libraries = [ layers.python ];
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

  mkPackage =
    attrs:
    overridable {
      takes = package.takes attrs;
      translate = lib.overrides.ofPackage;
    } package.buildPackage attrs;

  mkShell =
    attrs:
    overridable {
      takes = [ "buildInputs" ];
      translate = lib.overrides.ofShell attrs.shellHook;
    } buildShell attrs;
}

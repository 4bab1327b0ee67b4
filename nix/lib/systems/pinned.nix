# The pinned system: conda-forge binaries by hash. It needs no other flake, and no shell.
{
  name,
  plan,
  folder,
  sources,
  ...
}@context:
let
  util = import ../util.nix;

  pins = builtins.fromJSON (builtins.readFile (folder + "/pins.json"));
  layers = import ./pinned-layers.nix (context // { inherit pins driverFinder; });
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
  stdenvOnly = [
    "patches"
    "buildPhase"
    "installPhase"
    "preConfigure"
    "preInstall"
    "preFixup"
  ];

  overridable =
    make: attrs:
    make (removeAttrs attrs [ "passthru" ])
    // attrs.passthru or { }
    // {
      overrideAttrs =
        change: overridable make (attrs // (if builtins.isFunction change then change attrs else change));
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
          (import ./steps.nix).${group}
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

  tools = run "tools" "install.tools.build" {
    name = "gen2nix-tools";
    wheels = map (tool: sources.file tool.wheel tool.sha256) (builtins.attrValues plan.tools);
  };
  mkStep = steps: overridable (run (builtins.head (util.splitString "\\." steps)) steps);

  hookIn = attrs: name: util.optionals (attrs ? ${name}) [ "install.hooks.run:${name}" ];
  buildSteps =
    attrs:
    [ "source.backend.unpack" ]
    ++ builtins.concatMap (hookIn attrs) [
      "postPatch"
      "preBuild"
    ]
    ++ [ "source.backend.build" ];

  # A build has its libraries in a layer of its own, so a change of the shared one does not reach it.
  forBuild =
    attrs:
    removeAttrs attrs [
      "autoPatchelfIgnoreMissingDeps"
      "linkedFrom"
      "relocateTo"
    ]
    // {
      buildInputs = builtins.filter (it: "${it}" != "${attrs.relocateTo}") attrs.buildInputs;
    };
  compile =
    attrs: run "source" (toString (buildSteps attrs ++ [ "source.backend.keep" ])) (forBuild attrs);

  # A fetched source is compiled in one derivation and linked in another. A local package's later
  # steps need its source tree, and so may the later hooks of an override.
  buildPackage =
    attrs:
    let
      linking = removeAttrs attrs [
        "backend"
        "cargo"
        "postPatch"
        "preBuild"
      ];
      install = attrs: run (if attrs ? backend then "source" else "install") (packageSteps attrs) attrs;
      needsTree = attrs.local != "" || attrs.editable != "" || attrs ? postInstall || attrs ? postFixup;
      isApart = attrs ? backend && !needsTree;
    in
    install (if isApart then linking // { compiled = compile attrs; } else attrs);

  packageSteps =
    attrs:
    let
      hook = hookIn attrs;
      unsupported = builtins.filter (name: attrs ? ${name}) stdenvOnly;
      install =
        if attrs ? backend then
          buildSteps attrs ++ [ "source.backend.install" ]
        else if attrs ? compiled then
          [ "install.package.install_compiled" ]
        else
          [ "install.package.install" ];
      withFixup = [ "install.binaries.patch" ] ++ hook "postFixup" ++ [ "install.package.finish" ];
      finish = if attrs ? postFixup then withFixup else [ "install.package.finish:link" ];
    in
    if unsupported != [ ] then
      util.fail "${attrs.pname} sets ${toString unsupported}; the pinned system runs only ${toString hooks}."
    else
      toString (install ++ hook "postInstall" ++ finish);

  compilers = layers.compilers or null;
  # The stand-ins keep the compilers' derivation in the store, and depend on none of its output.
  compilersOnDemand = mkStep "environment.compilers.build" {
    name = "compilers-on-demand";
    program = util.storeProgram ../runtime "compiler.py";
    derivation = builtins.unsafeDiscardOutputDependency compilers.drvPath;
    compilers = builtins.unsafeDiscardStringContext compilers.outPath;
  };
  driverFinder = "${
    mkStep "bootstrap.toolchain.build_driver_finder" {
      name = "driver-finder";
      src = util.storeProgram ../runtime "driver-finder.c";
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
    compile
    forBuild
    ;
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

  mkPackage = overridable buildPackage;

  mkShell = overridable (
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

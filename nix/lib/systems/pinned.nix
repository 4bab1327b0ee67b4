# The pinned system: conda-forge binaries by hash. It needs no other flake, and no shell.
{
  plan,
  pins,
  sources,
}:
let
  inherit (import ../util.nix)
    fail
    optionalAttrs
    optionals
    storeName
    storeProgram
    ;

  layers = import ./pinned-layers.nix {
    inherit
      plan
      pins
      sources
      driverFinder
      ;
  };
  python = "${layers.python}/bin/python${plan.python}";
  shellLayer =
    layers.shell
      or (fail "the channel had no bash for ${plan.platform}; use system = \"nixpkgs\".");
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
        change:
        overridable make (attrs // (if builtins.isFunction change then change attrs else change));
    };

  # `modules` is the folder with the installed steps, or null for the build that makes it.
  run =
    modules: steps: attrs:
    derivation (
      attrs.env or { }
      // optionalAttrs (modules != null) { PYTHONPATH = modules; }
      // {
        name = storeName (attrs.name or "${attrs.pname}-${attrs.version}");
        system = plan.platform;
        builder = python;
        args = [
          "-S"
          "-B"
          "-u"
        ]
        ++ (if modules == null then [ (import ./steps.nix) ] else [ "-msteps" ])
        ++ builtins.filter builtins.isString (builtins.split " " steps);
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
          // optionalAttrs (attrs ? backend || builtins.any (hook: attrs ? ${hook}) hooks) {
            inherit shell;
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

  tools = run null "tools.build" {
    name = "gen2nix-tools";
    wheels = map (tool: sources.file tool.wheel tool.sha256) (builtins.attrValues plan.tools);
  };
  mkStep = steps: overridable (run tools steps);

  packageSteps =
    attrs:
    let
      hook = name: optionals (attrs ? ${name}) [ "hook:${name}" ];
      unsupported = builtins.filter (name: attrs ? ${name}) stdenvOnly;
    in
    if unsupported != [ ] then
      fail "${attrs.pname} sets ${toString unsupported}; the pinned system runs only ${toString hooks}."
    else
      toString (
        optionals (attrs ? backend) (
          [ "source.unpack" ] ++ hook "postPatch" ++ hook "preBuild" ++ [ "source.build" ]
        )
        ++ [ "package.install" ]
        ++ hook "postInstall"
        ++ (
          if attrs ? postFixup then
            [ "binaries.patch hook:postFixup package.audit" ]
          else
            [ "package.link_and_audit" ]
        )
      );

  compilers = layers.compilers or null;
  driverFinder = "${
    mkStep "toolchain.build_driver_finder" {
      name = "driver-finder";
      src = storeProgram ../runtime "driver-finder.c";
      compiler = "${layers.compilers}/bin/cc";
    }
  }/lib/driver-finder.so";
in
{
  inherit
    python
    shell
    compilers
    driverFinder
    layers
    mkStep
    ;
  cudaHome = layers.cuda-toolkit or null;
  cudaVariables = { };
  certificates = null;

  library = soname: layers.${plan.systemLibraries.${soname}};
  development = _soname: [ ];
  component = component: {
    reason = "the plan says so";
    supplier = "system";
    inputs = [ layers.${component.name} ];
  };

  mkPackage = overridable (attrs: run tools (packageSteps attrs) attrs);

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

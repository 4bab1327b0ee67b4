# The pinned system's derivations: conda packages, unpacked and patched, a prefix for each layer.
lib:
{
  plan,
  pins,
  sources,
  driverFinder,
  ...
}:
let
  inherit (lib.util)
    hasPrefix
    optionals
    optionalString
    storeName
    ;

  seeds = builtins.mapAttrs (_: sources.seed) pins.seeds;
  loaderName =
    if plan.platform == "x86_64-linux" then "ld-linux-x86-64.so.2" else "ld-linux-aarch64.so.1";
  seedLibc = "${seeds.sysroot}/${pins.seeds.sysroot.libraries}";
  seedLoader = "${seedLibc}/${loaderName}";
  # Nix unpacks a package that has only lib/ without that directory.
  libraryDirectories = seed: [
    "${seed}/lib"
    "${seed}"
  ];
  seedDirectories = [ seedLibc ] ++ builtins.concatMap libraryDirectories (builtins.attrValues seeds);
  seedOptions = [
    "--inhibit-cache"
    "--library-path"
    (builtins.concatStringsSep ":" seedDirectories)
  ];
  zstd = [ seedLoader ] ++ seedOptions ++ [ "${seeds.zstd}/bin/zstd" ];
  elftools = sources.file plan.tools.pyelftools.wheel plan.tools.pyelftools.sha256;
  runtime = [ "${layers.python}/lib" ];
  usesRuntime = layer: builtins.match "component|libraries|toolkit" layer.kind != null;
  linkTarget =
    target:
    if hasPrefix "/" target || hasPrefix "./" target then target else "${layers.python}/${target}";

  # A source's result has its own layer's path overwritten with the libraries', so both are as long.
  nameOf =
    name: layer:
    if layer.kind == "development" then
      "lib-devel"
    else
      storeName (name + optionalString (layer ? version) "-${layer.version}");

  entries = builtins.attrValues plan.packages;
  toolsOf = entry: map (name: plan.systemPrograms.${name}) (entry.build.programs or [ ]);
  # Headers stay out of an environment that compiles nothing.
  isLean =
    name:
    if name == "libraries" then
      !plan.jit
    else
      hasPrefix "program-" name
      && plan ? packages
      && !builtins.elem name (builtins.concatMap toolsOf entries);

  onSeeds =
    name: steps: attrs:
    derivation {
      inherit name;
      system = plan.platform;
      builder = seedLoader;
      args =
        seedOptions
        ++ [
          "${seeds.python}/bin/python${plan.python}"
          "-S"
          "-B"
          lib.steps.bootstrap
        ]
        ++ steps;
      PYTHONHOME = seeds.python;
      PYTHONPATH = elftools;
      PYTHONHASHSEED = "0";
      PYTHONUTF8 = "1";
      passAsFile = [ "gen2nixAttrs" ];
      gen2nixAttrs = builtins.toJSON (attrs // { inherit (plan) platform; });
    };

  mkLibc =
    name: layer: onSeeds (nameOf name layer) [ "bootstrap.libc.build" ] { sysroot = dirOf seedLibc; };

  mkLayer =
    name: layer:
    onSeeds (nameOf name layer) [ "bootstrap.layer.build" "bootstrap.conda.meet_expectations" ] {
      inherit (layer) kind;
      packages = map (file: sources.file file pins.files.${file}.sha256) layer.files;
      uses = map (other: layers.${other}) (layer.uses or [ ]);
      inherit zstd;
      loader = "${layers.libc}/lib/${loaderName}";
      patchelf = optionals (name != "patchelf") [ "${layers.patchelf}/bin/patchelf" ];
      ambientLibraries = optionals (usesRuntime layer) runtime;
      runtimeLibraries = optionals (layer.kind == "compilers") runtime;
      compilers = optionalString (layer.kind == "toolkit") layers.compilers;
      driverFinder = optionalString (layer.kind == "toolkit") driverFinder;
      links = builtins.mapAttrs (_: linkTarget) (layer.links or { });
      commands = layer.commands or [ ];
      appends = layer.appends or { };
      lean = isLean name;
      translated = name != "shell";
    };

  layers = builtins.mapAttrs (name: if name == "libc" then mkLibc name else mkLayer name) pins.layers;
in
{
  inherit layers zstd;
}

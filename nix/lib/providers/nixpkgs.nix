# The nixpkgs system: the user's `pkgs`, its `cudaPackages`, and `autoPatchelfHook`.
lib:
{
  name,
  plan,
  sources,
  pkgs,
  python,
  ...
}@context:
let
  inherit (lib) util;

  inherit (util) lookUp;
  isMac = util.isMac plan.platform;

  present =
    names:
    builtins.filter (package: package != null) (
      map (name: lookUp pkgs [ name ]) (util.splitString " " names)
    );

  cuda = lib.nixpkgsCuda context;

  pythonName = util.pythonAttribute plan.python;
  # The result of `withPackages` has only a wrapper, and an environment copies the interpreter.
  chosen = if python == null then lookUp pkgs [ pythonName ] else python.python or python;
  # Unlike the version, this tells PyPy and a free-threaded build from the usual one.
  flavour = chosen.libPrefix or "python${chosen.pythonVersion}";
  pythonPackage =
    if chosen == null then
      util.fail ''
        this nixpkgs has no Python ${plan.python}. Change the `python` setting and run `gen2nix update`,
        take a nixpkgs that has ${pythonName}, or pass `python` to `load`.''
    else if flavour != "python${plan.python}" then
      util.fail ''
        the wheels are for Python ${plan.python}, but `python` is ${
          builtins.replaceStrings [ "python" ] [ "" ] flavour
        }.
        Pass another, or change the `python` setting and run `gen2nix update`.''
    else
      chosen;
  interpreter = "${pythonPackage}/bin/python${plan.python}";
  shell = "${pkgs.bash}/bin/bash";

  packageFor =
    name: entry:
    let
      found =
        if entry ? python then
          pythonPackage
        else if entry ? cuda then
          cuda.package entry.cuda
        else
          lookUp pkgs entry.attrs;
      remedy =
        if util.isSoname name then
          "Name its attribute in pyproject.toml, as tool.gen2nix.system-packages.\"${name}\"."
        else
          "Name another attribute in `programs` or `build-inputs`, and this one in `without`.";
    in
    # All platforms share the settings, so a package for Linux must not keep a Mac from building.
    if isMac && !util.isBuildable found then
      util.warn "nixpkgs has no ${name} for a Mac, so the environment lacks it there" pkgs.emptyDirectory
    else if found == null then
      util.fail ''
        ${name} should come from ${toString (entry.attrs or entry.cuda)}, which this nixpkgs lacks.
        ${remedy}''
    else
      found;
  provider = soname: packageFor soname plan.systemLibraries.${soname};
  library = soname: (provider soname).lib or (provider soname).out or (provider soname);
  companions =
    entry: builtins.filter (package: package != null) [ (lookUp pkgs (entry.programs or [ ])) ];
  # A `dev` output has the headers or propagates them, and the build's steps follow that.
  development =
    soname:
    companions plan.systemLibraries.${soname} ++ [ ((provider soname).dev or (provider soname)) ];
  # A build may do without what it was found to ask for, and says so itself if it cannot.
  isTaken = entry: entry.required or false || lookUp pkgs entry.attrs != null;
  programsOf = package: package.bin or package.out or package;

  modulesFor = group: util.optionalString (group != "bootstrap" && group != "tools") tools;
  run =
    group: attrs:
    (if attrs.cuda or false then cuda.stdenv else pkgs.stdenv).mkDerivation (
      blanks
      // {
        inherit (plan) platform;
        __structuredAttrs = true;
        strictDeps = true;
        python = interpreter;
        patchelf = util.optionalString (!isMac) "${pkgs.patchelf}/bin/patchelf";
        ambientLibraries = [ ];
        dontUnpack = true;
        preHook = ''
          step() {
            out=$out PYTHONPATH=${modulesFor group} PYTHONHASHSEED=0 PYTHONUTF8=1 \
              ${interpreter} -S -B -u ${lib.steps.${group}} "$@"
          }
        '';
      }
      # Tests often start a server on loopback, which a Mac's sandbox would refuse.
      // util.optionalAttrs isMac { __darwinAllowLocalNetworking = true; }
      // util.optionalAttrs (attrs ? backend) {
        inherit shell;
        buildTools = [
          pkgs.coreutils
          pkgs.pkg-config
        ];
      }
      // attrs
    );

  tools = run "tools" {
    name = "gen2nix-tools";
    wheels = map (tool: sources.file tool.wheel tool.sha256) (builtins.attrValues plan.tools);
    buildCommand = "step bootstrap.layer.build_tools";
  };

  inherit (lib.overrides)
    blanks
    guarded
    hooksOf
    ofBuilding
    ;
  ofAllPhases =
    ofBuilding
    ++ [ "patches" ]
    ++ hooksOf [
      "Patch"
      "Install"
      "Fixup"
    ];

  mkStep =
    steps: attrs:
    guarded
      {
        skipped = _: ofAllPhases;
        remedy = "It is built in one step, without stdenv's phases.";
      }
      (run (builtins.head (util.splitString "\\." steps)) (attrs // { buildCommand = "step ${steps}"; }));

  phase = name: body: ''
    runHook pre${name}
    ${body}
    runHook post${name}
  '';

  mkPackage =
    attrs:
    run (if attrs ? backend then "source" else "install") (
      {
        nativeBuildInputs = util.optionals (!isMac) [ pkgs.autoPatchelfHook ];
        patchelfFlags = [ "--force-rpath" ];
        patchFlags = [
          "-p1"
          "--no-backup-if-mismatch"
        ];
        dontPatch = !attrs ? backend;
        dontConfigure = !attrs ? backend;
        dontBuild = !attrs ? backend;
        installPhase = phase "Install" "step install.package.install; ${lib.overrides.patchWheel}";
        fixupPhase =
          phase "Fixup" (
            util.optionalString (!isMac) "source ${util.storeFile "builders" "auto-patchelf.sh"}"
          )
          + "step install.package.finish";
      }
      // util.optionalAttrs (attrs ? backend) {
        dontUnpack = false;
        unpackPhase = phase "Unpack" "step source.backend.unpack; sourceRoot=source";
        configurePhase = phase "Configure" "";
        buildPhase = phase "Build" "step source.backend.build";
        installPhase = phase "Install" "step source.backend.install";
      }
      // attrs
    );

  cudaHome =
    if cuda.toolkitParts == null then
      null
    else
      mkStep "bootstrap.layer.join_toolkit" {
        name = "cuda-toolkit-${plan.cuda}";
        parts = cuda.toolkitParts;
      };
in
assert pkgs != null || util.fail "${name} is on the nixpkgs provider: pass `pkgs` or `nixpkgs`.";
{
  inherit shell mkStep cudaHome;
  inherit (cuda) component;
  python = interpreter;
  compilers = cuda.stdenv.cc;
  # nixpkgs' nvcc knows only its own headers.
  cudaVariables.NVCC_PREPEND_FLAGS = "-I${cudaHome}/include -L${cudaHome}/lib";
  basics = {
    python = pythonPackage;
    tools = present "bash coreutils diffutils findutils gawk gnugrep gnused gnutar gzip openssl procps which";
    certificates = "${pkgs.cacert}/etc/ssl/certs/ca-bundle.crt";
    timeZones = "${pkgs.tzdata}/share/zoneinfo";
    libraries = map (package: package.lib or package.out or package) (present "stdenv.cc.cc zlib");
  };
  describe =
    packages:
    lib.nixpkgsMeta (
      packages
      ++ [
        pythonPackage
        pkgs.stdenv.cc
        pkgs.cacert
      ]
    );

  driverFinder = "${
    mkStep "bootstrap.layer.build_driver_finder" {
      name = "driver-finder";
      src = util.storeFile "runtime" "driver-finder.c";
      compiler = "${pkgs.stdenv.cc}/bin/cc";
      hardeningDisable = [ "all" ];
    }
  }/lib/driver-finder.so";

  zstd = [ "${programsOf pkgs.zstd}/bin/zstd" ];

  inherit library development;
  inputsOf = _id: names: {
    packages = builtins.concatMap (name: development name ++ [ (library name) ]) (
      builtins.filter (name: isTaken plan.systemLibraries.${name}) names
    );
    development = [ ];
    relocateTo = "";
  };
  buildTool =
    name:
    let
      entry = plan.systemPrograms.${name};
      package = packageFor name entry;
      outputs = util.unique ([ (programsOf package) ] ++ util.optionals (package ? lib) [ package.lib ]);
    in
    util.optionals (isTaken entry) (outputs ++ companions entry);
  program = name: {
    package = programsOf (packageFor name plan.systemPrograms.${name});
    names = [ ];
  };

  mkPackage =
    attrs:
    guarded {
      skipped = package: util.optionals (package.dontUnpack && package.dontBuild) ofBuilding;
      remedy = "A wheel is only installed and patched, so it has `postPatch` and `postInstall`.";
      translate = lib.overrides.ofPackage;
    } (mkPackage attrs);
  compile = mkPackage;
  forBuild = attrs: attrs;

  mkShell =
    attrs:
    let
      # stdenv's date of 1980 is for builds, not for people's own work.
      shellHook = "unset SOURCE_DATE_EPOCH\n${attrs.shellHook}";
    in
    guarded { translate = lib.overrides.ofShell shellHook; } (
      pkgs.stdenvNoCC.mkDerivation (
        blanks
        // attrs
        // {
          inherit shellHook;
          buildCommand = ": > $out";
        }
      )
    );
}

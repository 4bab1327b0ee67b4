# The nixpkgs system: the user's `pkgs`, its `cudaPackages`, and `autoPatchelfHook`.
{
  plan,
  sources,
  pkgs,
  python,
  cudaPackages,
}:
let
  inherit (import ../util.nix)
    fail
    findFirst
    optionalAttrs
    optionals
    splitString
    storeProgram
    ;

  # The first of several dotted names that exists. A removed attribute is one that throws.
  lookUp =
    set: names:
    let
      get = name: builtins.foldl' (at: key: at.${key} or null) set (splitString "\\." name);
      attempt = name: builtins.tryEval (get name);
    in
    (findFirst (it: it.success && it.value != null) { value = null; } (map attempt names)).value;

  cuda = import ./nixpkgs-cuda.nix {
    inherit
      plan
      pkgs
      cudaPackages
      lookUp
      ;
  };

  pythonName = "python${builtins.replaceStrings [ "." ] [ "" ] plan.python}";
  pythonPackage =
    if python == null then
      pkgs.${pythonName}
        or (fail "nixpkgs has no ${pythonName}. Pass `python`, or change the setting.")
    else if python.pythonVersion != plan.python then
      fail ''
        the wheels are for Python ${plan.python}, but `python` is ${python.pythonVersion}.
        Change the `python` setting and run `gen2nix update`.''
    else
      python;
  interpreter = "${pythonPackage}/bin/python${plan.python}";
  shell = "${pkgs.bash}/bin/bash";

  provider =
    soname:
    let
      entry = plan.systemLibraries.${soname};
      found =
        if entry ? python then
          pythonPackage
        else if entry ? cuda then
          cuda.package entry.cuda
        else
          lookUp pkgs entry.attrs;
    in
    if found == null then
      fail ''
        ${soname} should come from ${toString (entry.attrs or entry.cuda)}, which this nixpkgs lacks.
        Name its attribute in pyproject.toml, as tool.gen2nix.system-packages."${soname}".''
    else
      found;

  # `modules` is the folder with the installed steps, or null for the build that makes it.
  run =
    modules: attrs:
    let
      program = if modules == null then import ./steps.nix else "-m steps";
    in
    (if attrs.cuda or false then cuda.stdenv else pkgs.stdenv).mkDerivation (
      {
        inherit (plan) platform;
        __structuredAttrs = true;
        strictDeps = true;
        python = interpreter;
        patchelf = "${pkgs.patchelf}/bin/patchelf";
        dontUnpack = true;
        dontConfigure = true;
        preHook = ''
          step() {
            out=$out PYTHONPATH=${toString modules} PYTHONHASHSEED=0 PYTHONUTF8=1 \
              ${interpreter} -S -B -u ${program} "$@"
          }
        '';
      }
      // optionalAttrs (attrs ? backend) {
        inherit shell;
        buildTools = [ pkgs.coreutils ] ++ optionals (pkgs ? pkg-config) [ pkgs.pkg-config ];
      }
      // attrs
    );

  tools = run null {
    name = "gen2nix-tools";
    wheels = map (tool: sources.file tool.wheel tool.sha256) (builtins.attrValues plan.tools);
    buildCommand = "step tools.build";
  };
  mkStep = steps: attrs: run tools (attrs // { buildCommand = "step ${steps}"; });

  phase = name: body: ''
    runHook pre${name}
    ${body}
    runHook post${name}
  '';

  cudaHome =
    if cuda.toolkitParts == null then
      null
    else
      mkStep "toolchain.join_toolkit" {
        name = "cuda-toolkit-${plan.cuda}";
        parts = cuda.toolkitParts;
      };
in
{
  inherit shell mkStep cudaHome;
  inherit (cuda) component;
  python = interpreter;
  compilers = cuda.stdenv.cc;
  # nixpkgs' nvcc knows only its own headers.
  cudaVariables.NVCC_PREPEND_FLAGS = "-I${cudaHome}/include -L${cudaHome}/lib";
  certificates = "${pkgs.cacert}/etc/ssl/certs/ca-bundle.crt";

  driverFinder = "${
    mkStep "toolchain.build_driver_finder" {
      name = "driver-finder";
      src = storeProgram ../runtime "driver-finder.c";
      compiler = "${pkgs.stdenv.cc}/bin/cc";
      hardeningDisable = [ "all" ];
    }
  }/lib/driver-finder.so";

  library = soname: (provider soname).lib or (provider soname).out or (provider soname);
  development =
    soname:
    let
      programs = lookUp pkgs (plan.systemLibraries.${soname}.programs or [ ]);
      package = provider soname;
    in
    optionals (programs != null) [ programs ] ++ [ (package.include or package.dev or package) ];

  mkPackage =
    attrs:
    run tools (
      {
        nativeBuildInputs = [ pkgs.autoPatchelfHook ];
        patchelfFlags = [ "--force-rpath" ];
        dontBuild = !attrs ? backend;
        installPhase = phase "Install" "step package.install";
        fixupPhase =
          phase "Fixup" "source ${storeProgram ./. "auto-patchelf.sh"}" + "step package.audit";
      }
      // optionalAttrs (attrs ? backend) {
        dontUnpack = false;
        unpackPhase = phase "Unpack" "step source.unpack; sourceRoot=source";
        buildPhase = phase "Build" "step source.build";
      }
      // attrs
    );

  mkShell =
    attrs:
    pkgs.stdenvNoCC.mkDerivation (
      attrs
      // {
        buildCommand = ": > $out";
        # stdenv's date of 1980 is for builds, not for people's own work.
        shellHook = "unset SOURCE_DATE_EPOCH\n${attrs.shellHook}";
      }
    );
}

# A virtual environment of some of a plan's packages.
lib:
{
  plan,
  system,
  packages,
  ...
}:
{
  attrs, # These name and describe the derivation.
  ids,
  added ? [ ], # The overlay brings these packages, which the lock does not have.
  step ? "environment.build",
  compilers ? false,
  onDemand ? false, # The compilers may be built at their first use.
  cuda ? false,
  imports ? [ ],
  editable ? false,
  development ? null, # Only a source's build has this list, of the layers with its libraries.
  kernels ? [ ],
  assets ? [ ], # These bring models and data, on which no warm cache rests.
  wrappers ? null, # This prefix takes the place of the compilers and the toolkit.
  provesUnloaded ? false,
  passthru ? { },
}:
let
  inherit (lib) util;

  entries = map (id: plan.packages.${id} // { inherit id; }) ids;
  gather = util.gatherLists entries;
  atRunTime = util.gatherSets (map (entry: entry.atRunTime or { }) entries);

  # Of different files at one path, the first package's is taken.
  wins = a: b: if rank a == rank b then a.id > b.id else rank a > rank b;
  rank = entry: entry.priority or 0;
  asEditable = package: package.overrideAttrs (_: package.editableAttrs);
  packageOf = entry: packages.${entry.id};
  install = package: if editable && package ? editableAttrs then asEditable package else package;
  ranked = builtins.sort wins (builtins.filter (entry: !entry ? partOf) entries);

  isOfABuild = development != null;
  # A Mac's libraries have other names, and its wheels load into any Python.
  isLinux = !util.isMac plan.platform;
  programs = util.unique (plan.programs or [ ] ++ gather "programs");
  loads = gather "loads" ++ util.optionals (!isOfABuild) plan.loads or [ ];
  sonames = util.unique (gather "systemLibraries" ++ loads);
  # A system's library may expect the driver, or to be told of the host's directories.
  expectationsOf = system.expectations or (_soname: { });
  expectations = map expectationsOf sonames;
  linksOf =
    soname:
    util.genAttrs (expectationsOf soname).besidePython or [ ] (
      path: "${system.library soname}/${path}"
    );

  hasKernels = kernels != [ ];
  hasToolkit = cuda && system.cudaHome != null;
  hasCompilers = compilers && system.compilers != null;
  # The toolkit needs the real ones anyway.
  realCompilers =
    if onDemand && !hasToolkit then system.compilersOnDemand or system.compilers else system.compilers;
  cc = if wrappers == null then realCompilers else wrappers;
  cudaHome = if wrappers == null then system.cudaHome else wrappers;
  toolchain = util.optionals hasToolkit [ cudaHome ] ++ util.optionals hasCompilers [ cc ];
  toolchainHash = builtins.hashString "sha256" (toString ([ system.python ] ++ toolchain));
  # A warm cache is for these. The user's own code is left to the caches' keys, which cover it.
  locked = map packageOf (builtins.filter (entry: !entry ? local) ranked) ++ added ++ kernels;
  fingerprint = builtins.substring 0 16 (
    builtins.hashString "sha256" (toString ([ toolchainHash ] ++ locked))
  );
  users = entries ++ util.optionals (!isOfABuild) [ plan ];
  usesGpu = hasToolkit || builtins.any (user: user.driver or false) users;
  # Drivers for graphics, OpenCL and ODBC are found in the same way, and make no GPU environment.
  needsDriver =
    usesGpu
    || builtins.any (user: user.hostDrivers or false) users
    || builtins.any (layer: layer.driver or false) expectations;
  driverFinder = util.optionalString needsDriver system.driverFinder;

  libraries =
    map packageOf (builtins.filter (entry: entry.exposed or false) entries)
    ++ map system.library sonames
    ++ util.optionals isOfABuild development;
  # This depends on few packages, so most bumps leave it as it is.
  venvBase = system.mkStep "virtualenv.build_base" {
    name = "python-for-venvs";
    inherit driverFinder;
    libraries = util.unique (system.basics.libraries ++ libraries);
  };

  variables =
    util.optionalAttrs hasCompilers {
      CC = "${cc}/bin/cc";
      CXX = "${cc}/bin/c++";
    }
    // util.optionalAttrs hasToolkit (
      system.cudaVariables
      // {
        CUDA_HOME = "${cudaHome}";
        CUDA_PATH = "${cudaHome}";
      }
    );
  defaults =
    util.optionalAttrs hasToolkit plan.architectures
    // atRunTime "variables"
    // util.optionalAttrs hasKernels plan.kernels.variables or { }
    // util.optionalAttrs (!isOfABuild) plan.variables or { };
in
system.mkStep step (
  attrs
  // {
    inherit
      added
      imports
      libraries
      driverFinder
      ;
    packages = map (entry: install (packageOf entry)) ranked ++ kernels ++ assets;
    programs = util.optionals (!isOfABuild) (map system.program programs);
    opened = util.optionalAttrs isLinux (
      util.genAttrs (builtins.filter util.isSoname loads) system.library
    );
    unloaded = util.optionalAttrs provesUnloaded (util.gatherSets entries "unloaded");
    kernelCheck = util.optionals hasKernels (
      [
        (util.storeFile "runtime" "precompile.py")
        "check"
        plan.architectures.FLASHINFER_CUDA_ARCH_LIST
      ]
      ++ plan.kernels.names
    );
    links = builtins.foldl' (all: links: all // links) { } (map linksOf sonames);
    writableCopies = map (entry: install (packageOf entry)) (
      builtins.filter (entry: entry.writableCopy or false) entries
    );
    startupModules = util.storeFiles "runtime/startup";
    startup = {
      inherit variables defaults driverFinder;
      venvBase = util.optionalString (isLinux && !isOfABuild) "${venvBase}/bin/python${plan.python}";
      patchStdlib = isOfABuild || !plan.plainStdlib or false;
      certificates = util.optionalString (!isOfABuild) system.basics.certificates;
      timeZones = util.optionalString (!isOfABuild) system.basics.timeZones;
      usualPrograms = util.optionals (!isOfABuild && builtins.any (entry: entry.bash or false) entries) [
        (dirOf system.shell)
      ];
      store = builtins.storeDir;
      inherit fingerprint;
      path = map (tool: "${tool}/bin") toolchain;
      toolchain = builtins.substring 0 16 toolchainHash;
      hostDirectories = util.gatherSets expectations "hostDirectories";
      caches = atRunTime "caches";
      warm = atRunTime "warm";
      prunedFor = plan.prunedFor or [ ];
      prunedModules = util.gatherLists entries "prunedModules";
      driverDirectories = atRunTime "driverDirectories";
      fixes = atRunTime "fixes";
      writable = atRunTime "writable";
      kernelDirectories = util.optionalAttrs hasKernels plan.kernels.directories;
    };
    passthru = passthru // {
      inherit toolchain fingerprint;
      parts = {
        inherit kernels added;
        inherit usesGpu venvBase;
        packages = util.genAttrs (map (entry: entry.id) ranked) (id: packages.${id});
        libraries = util.unique (map system.library sonames);
        programs = util.unique (map (name: (system.program name).package) programs);
      };
      shellVariables = variables;
      editables = map (entry: install (packageOf entry)) (
        builtins.filter (entry: entry ? editable) ranked
      );
    };
  }
)

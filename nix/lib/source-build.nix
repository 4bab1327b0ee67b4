# A package that is built from an sdist, a git tree or a directory.
lib:
{
  plan,
  directory,
  checkout,
  system,
  sources,
  mkEnvironment,
  allowStale,
  ...
}:
let
  record = builtins.fromJSON (builtins.readFile (directory + "/record.json"));
in
id: entry: common:
let
  inherit (lib.util) optionalAttrs optionals optionalString;
  inherit (entry) build;

  local = lib.localSource {
    inherit sources;
    root = checkout.tracked;
    inherit (entry) directory;
  };
  compilers = build.compilers or false;
  cuda = build.cuda or false;

  environmentAttrs = {
    attrs.name = "build-environment";
    step = "virtualenv.build";
    ids = build.requires;
    inherit compilers cuda;
    inherit (inputs) development;
  };
  # `function` is one of builders/source/wrappers.py, which each compiler then runs through.
  wrapping =
    function:
    mkEnvironment (
      environmentAttrs
      // {
        wrappers = system.mkStep "source.backend.build_wrappers" {
          name = "compiler-wrappers";
          inherit function;
          inherit (system) compilers;
          toolkit = optionalString (cuda && system.cudaHome != null) system.cudaHome;
        };
      }
    );
  buildEnvironment = mkEnvironment (
    environmentAttrs // { passthru.withNixFlags = wrapping "add_nix_flags"; }
  );
  toolchain = optionals compilers [ system.compilers ] ++ optionals cuda [ system.cudaHome ];
  inputs = system.inputsOf id (build.inputs or [ ]);
  programs = builtins.concatMap system.buildTool (build.programs or [ ]);

  # The result may link a program that it needs at run time too.
  embedded = builtins.concatMap system.buildTool (
    builtins.filter (name: builtins.elem name entry.programs or [ ]) build.programs or [ ]
  );

  withFile =
    crate:
    let
      rev = builtins.match "git\\+.*#(.*)" (crate.origin or "");
      file = sources.file "${crate.name}-${crate.version}.crate" crate.sha256;
    in
    crate // { src = if rev == null then file else sources.git (builtins.head rev) crate.sha256; };
  # The digests are for `update`, and would rebuild a package for an edit of another's manifest.
  pinned = removeAttrs record.cargo.${id} [
    "cache_key"
    "settings"
  ];
  cargo = pinned // {
    crates = map withFile (pinned.crates or [ ]);
    locks = pinned.locks or { };
  };

  tools = common // {
    inherit buildEnvironment cuda;
    inherit (build) backend;
    backendPath = build.backendPath or [ ];
    configSettings = build.configSettings or { };
    env = build.env or { };
    gpus = optionals cuda plan.gpus;
    inherit programs;
    inherit (inputs) development relocateTo;
    headerInputs =
      builtins.concatMap system.development (entry.systemLibraries or [ ]) ++ inputs.packages;
    cargo = optionalAttrs (build.cargo or false) cargo;
    buildInputs = common.buildInputs ++ embedded;
    buildOnly = builtins.filter (tool: !builtins.elem tool embedded) (
      [ buildEnvironment ] ++ toolchain ++ programs ++ inputs.development
    );
    plannedVersion = optionalString (entry ? local) common.version;
  };

  files =
    if entry ? sdist then
      { src = sources.file entry.sdist entry.sha256; }
    else if entry ? git then
      { src = sources.git entry.git entry.sha256; }
    else if entry ? directory then
      local.attrs
    else
      { src = sources.snapshot entry.sha256; };

  trialResult = removeAttrs entry.local (optionals allowStale [ "requiresDist" ]) // {
    git = if entry.local ? git then record.git.${entry.local.git} else { };
    laterGit = if entry.local ? laterGit then record.git.${entry.local.laterGit} else { };
    entries = entry.directory.entries or [ ];
  };

  attrs =
    tools
    // {
      subdirectory = entry.subdirectory or "";
      local = optionalString (entry ? local) (builtins.toFile "trial.json" (builtins.toJSON trialResult));
      repoSubdirectory = ".";
      surroundings = "";
      untrackedInputs = "";
      editable = "";
      stubs = [ ];
      isCompiled = false;
    }
    // files;

  beforeLinking.buildInputs = map system.library (entry.systemLibraries or [ ]);
in
system.mkPackage (
  attrs
  // {
    passthru = {
      compiled = system.compile attrs;
      requirements = system.mkStep "source.backend.unpack source.backend.ask_requirements" (
        system.forBuild (attrs // beforeLinking)
      );
      headerCheck = system.mkStep "source.backend.unpack source.backend.check_headers" (
        system.forBuild (attrs // { buildEnvironment = wrapping "preprocess"; })
      );
      trialTools = system.mkStep "source.backend.describe_tools" (
        system.forBuild (tools // beforeLinking)
      );
    }
    // optionalAttrs (entry ? editable) {
      editableAttrs = local.editableAttrs entry // {
        editable = entry.directory.repoRoot or entry.directory.path;
      };
    };
  }
)

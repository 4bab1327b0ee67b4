# A package that is built from an sdist, a git tree or a folder.
{
  plan,
  root,
  system,
  sources,
  mkEnvironment,
}:
entry: common:
let
  inherit (import ./util.nix) optionalAttrs optionals;
  inherit (entry) build;

  local = layoutOnly: import ./local-source.nix (entry.folder // { inherit root layoutOnly; });
  compilers = build.compilers or false;
  cuda = build.cuda or false;

  buildEnvironment = mkEnvironment {
    name = "build-environment";
    ids = build.requires;
    inherit compilers cuda;
  };
  development = map system.development (entry.systemLibraries or [ ]);

  attrs =
    common
    // {
      inherit buildEnvironment cuda;
      inherit (build) backend;
      src =
        if entry ? sdist then
          sources.file entry.sdist entry.sha256
        else if entry ? git then
          sources.git entry.git entry.sha256
        else if entry ? folder then
          local false
        else
          sources.snapshot entry.sha256;
      subdirectory = entry.subdirectory or "";
      backendPath = build.backendPath or [ ];
      configSettings = build.configSettings or { };
      env = build.env or { };
      gpus = optionals cuda plan.gpus;
      headerInputs = builtins.concatLists development;
      buildOnly = [
        buildEnvironment
      ]
      ++ optionals compilers [ system.compilers ]
      ++ optionals cuda [ system.cudaHome ];
    };
in
system.mkPackage (
  attrs
  // {
    passthru = {
      requirements = system.mkStep "source.unpack source.ask_requirements" (
        attrs
        // {
          buildInputs = map system.library (entry.systemLibraries or [ ]);
          askEditable = entry ? editable;
        }
      );
    }
    // optionalAttrs (entry ? editable) {
      editableAttrs = {
        editable = entry.folder.path;
        src = local (entry.editable == "layout");
      };
    };
  }
)

# A dev shell around an environment. Its programs are in one profile, which `gen2nix sync` can swap.
lib:
{
  name,
  plan,
  directory,
  system,
  mkFixedStep,
  environment,
  uv,
  isOnlyEnvironment,
  origin,
  assets,
  ...
}:
let
  inherit (lib) util;

  defaults = plan.variables or { } // assets.dataVariables;

  # Nix looks for its interactive bash only after it has built the shell, and so this flake.
  bashFlake =
    mkFixedStep "shell.build_bash_flake"
      (lib.fixedOutputs.hashed "recursive" "cf278bd3a422eb8977ce9435a895f5519bde84b64060cbf6d2607d58dc8d5ed9")
      {
        name = "source";
        nixpkgs = lib.pinnedNixpkgs.tarball;
      };

  shellModule = name: {
    name = "shell/${name}";
    value = util.storeFile "runtime/shell" name;
  };

  profile = system.mkStep "shell.build_profile" {
    name = "${name}-profile";
    inherit environment;
    inherit (environment) editables;
    passthru = { inherit origin; };
    programs = map system.program plan.shellPrograms or [ ];
    modules = {
      "__init__.py" = util.storeFile "runtime" "__init__.py";
      "freshness.py" = util.storeFile "runtime" "freshness.py";
      "uv_variables.py" = util.storeFile "runtime" "uv_variables.py";
    }
    // builtins.listToAttrs (map shellModule (builtins.attrNames lib.files."runtime/shell"));
    variables = defaults // environment.shellVariables;
    settings = {
      inherit name defaults isOnlyEnvironment;
      inherit (lib) version;
      inputKeys = lib.freshness.keys;
      bashFlake = util.optionalString (plan.system == "pinned" || util.isMac plan.platform) bashFlake;
      inherit (plan) platform;
      inherit (environment) shellVariables toolchain;
      inherit (system) python;
      project = plan.project or ".";
      members = plan.members or [ ];
      plan = builtins.path { path = directory + "/plan.nix"; };
      bash = system.shell;
      uv = "${uv}/bin/uv";
    };
  };

  arguments = map util.quote ([ origin.project ] ++ origin.overlay);
in
# Of a shell in its `inputsFrom`, `mkShell` takes only the hook and the inputs.
system.mkShell {
  name = "${name}-shell";
  env = environment.shellVariables // {
    GEN2NIX_HAS_VARIABLES = "${profile}";
  };
  nativeBuildInputs = [ profile ];
  packages = [ ];
  inputsFrom = [ ];
  shellHook = ''
    eval "$(${profile}/libexec/enter $$ ${toString arguments})"
  '';
  passthru = { inherit environment profile; };
}

# The `checks` setting as derivations. Each runs its command as the dev shell would.
lib:
{
  name,
  plan,
  checkout,
  sources,
  system,
  shell,
  unlessStale,
  assets,
  ...
}:
let
  inherit (lib) util;

  tracked = lib.localSource {
    inherit sources;
    root = checkout.tracked;
    # Tests may need a tracked .env.test, and a check's result holds only what it writes to $out.
    isNamed = relative: builtins.match "\\.env.+|uv\\.toml" (baseNameOf relative) != null;
    directory = {
      path = ".";
      exclude = [ "nix/generated" ];
    };
  };
  # An editable is imported from the checkout, so that must have the files which git lacks too.
  copyOf = entry: {
    tree = sources.snapshot entry.directory.copy;
    subdirectory = entry.directory.repoRoot or entry.directory.path;
  };
  hasCopy = entry: entry ? editable && entry.directory ? copy;
  project = plan.project or ".";
in
builtins.mapAttrs (
  check: command:
  system.mkStep "source.checks.run_check" {
    name = "${name}-${check}";
    command = unlessStale command;
    inherit (system) shell;
    root = util.optionalString (!util.isMac plan.platform) (lib.root system);
    path = map (prefix: "${prefix}/bin") (
      [
        shell.profile
        shell.environment
        "${shell.profile}/programs"
      ]
      ++ shell.environment.toolchain
    );
    inherit (system) compilers; # The sandbox cannot build them on demand.
    # The sandbox has nothing to sync from, and `unlessStale` has seen to the lock.
    variables =
      plan.variables or { }
      // assets.dataVariables
      // shell.environment.shellVariables
      // {
        UV_NO_SYNC = "1";
      };
    generatedData = "${shell.profile}/generated-data.json";
    project = if util.hasPrefix ".." project then "." else project;
    parts = [
      {
        tree = tracked.attrs.src;
        subdirectory = ".";
      }
    ]
    ++ map copyOf (builtins.filter hasCopy (builtins.attrValues plan.packages));
  }
) plan.checks or { }

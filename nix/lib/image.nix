# An environment as an OCI image layout. docs/deploy.md says what it holds.
{
  name,
  plan,
  system,
  checkout,
  sources,
  environment,
  command,
  start,
  ...
}@context:
let
  util = import ./util.nix;

  home = "/home/app";
  user = "1000";
  certificates = "etc/ssl/certs/ca-certificates.crt";

  # These steps need only Python, and a closure is asked for in another way under stdenv.
  mkStep =
    step: name: closure: attrs:
    let
      graphOf = package: "graph-${builtins.hashString "sha256" "${package}"}";
    in
    derivation {
      name = util.storeName name;
      system = plan.platform;
      builder = system.python;
      args = [
        "-S"
        "-B"
        (import ./systems/steps.nix).image
        step
      ];
      PYTHONUTF8 = "1";
      exportReferencesGraph = map (package: [
        (graphOf package)
        package
      ]) closure;
      passAsFile = [ "gen2nixAttrs" ];
      gen2nixAttrs = builtins.toJSON (attrs // { graphs = map graphOf closure; });
    };

  mkLayer =
    layer:
    mkStep "image.layer.pack" "layer-${layer.label}" (layer.closure or [ ]) (
      util.genAttrs [ "paths" "earlier" "sharedFolders" ] (_: [ ])
      // util.genAttrs [ "copies" "texts" "links" "programs" ] (_: { })
      // removeAttrs layer [ "closure" ]
    );

  base = {
    sharedFolders = [
      "tmp"
      "var/tmp"
      "home/app"
    ];
    # It is a copy, so that a company's own list can be mounted in its place.
    copies.${certificates} = system.basics.certificates;
    texts = {
      "etc/passwd" = "root:x:0:0::/root:/bin/sh\napp:x:${user}:${user}::${home}:/bin/sh\n";
      "etc/group" = "root:x:0:\napp:x:${user}:\n";
      "etc/nsswitch.conf" = "passwd: files\ngroup: files\nhosts: files dns\n";
    };
    links = {
      bin = "usr/bin";
      "usr/share/zoneinfo" = "${system.basics.timeZones}/share/zoneinfo";
    };
    # `shell=True`, ninja and nvcc all start /bin/sh.
    programs."usr/bin" = system.basics.tools;
    closure = system.basics.tools ++ [ system.basics.timeZones ];
  };

  # A project that is no package is not in its environment, and its command needs its files.
  folder = plan.project or ".";
  isProject = entry: entry.folder.path or null == folder;
  hasFiles =
    !util.hasPrefix ".." folder && !builtins.any isProject (builtins.attrValues plan.packages);
  nixFolder = checkout.tracked + "/${folder}/nix";
  hasOwnNix =
    builtins.pathExists nixFolder && removeAttrs (builtins.readDir nixFolder) [ "generated" ] != { };
  files = import ./local-source.nix {
    inherit sources;
    root = checkout.tracked;
    folder = {
      path = folder;
      exclude = [
        "flake.lock"
        "flake.nix"
        (if hasOwnNix then "nix/generated" else "nix")
        "uv.lock"
        "uv.toml"
      ];
    };
  };

  layers = import ./image-layers.nix (
    context
    // {
      inherit mkLayer base;
      projectFiles = util.optionalAttrs hasFiles { app = files.attrs.src; };
    }
  );

  # With these, NVIDIA's container runtime mounts the driver, and refuses one that is too old.
  forNvidia = {
    NVIDIA_VISIBLE_DEVICES = "all";
    NVIDIA_DRIVER_CAPABILITIES = "compute,utility";
  }
  // util.optionalAttrs (plan.cuda != null) {
    NVIDIA_REQUIRE_CUDA = "cuda>=${builtins.head (builtins.splitVersion plan.cuda)}.0";
  };
  variables = {
    HOME = home;
    SSL_CERT_FILE = "/${certificates}";
    # `getpass.getuser`, which torch calls, would fail for a user that /etc/passwd lacks.
    USER = "app";
  }
  // util.optionalAttrs (plan.cuda != null || environment.parts.usesGpu) forNvidia
  // plan.variables or { }
  // {
    PATH = "${environment}/bin:${plan.variables.PATH or "/usr/bin"}";
  };

  projectName =
    let
      leaves = (import ./digests.nix).leaves "" (builtins.readFile (checkout.root + "/pyproject.toml"));
    in
    (util.findFirst (it: it.key == "project.name") { value = name; } leaves).value;
in
mkStep "image.layout.write" "${name}-image" [ ] {
  inherit layers;
  inherit start; # Its build refuses a command that the environment lacks.
  inherit (plan) platform;
  repository = if name == "default" then projectName else name;
  config = {
    Env = builtins.attrValues (builtins.mapAttrs (key: value: "${key}=${value}") variables);
    User = "${user}:${user}";
    WorkingDir = if hasFiles then "/app" else home;
  }
  // (if command == [ ] then { Cmd = [ "python" ]; } else { Entrypoint = command; });
}
// {
  inherit layers;
  inventory = import ./inventory.nix context (
    [ environment ] ++ base.closure ++ environment.parts.libraries ++ environment.parts.programs
  );
}

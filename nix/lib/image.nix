# An environment as an OCI image layout. docs/deploy.md says what it holds.
lib:
{
  name,
  plan,
  system,
  environment,
  command,
  start,
  sources,
  assets,
  ...
}@context:
let
  inherit (lib) util;

  home = "/home/app";
  user = "1000"; # runtime/etc/passwd has this user and its home.
  root = lib.root system;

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
        lib.steps.image
        step
      ];
      PYTHONPATH = sources.file plan.tools.pyelftools.wheel plan.tools.pyelftools.sha256;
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
      util.genAttrs [ "paths" "earlier" "sharedDirectories" "leftOut" "stripped" ] (_: [ ])
      // {
        copies = { };
        links = { };
        root = "";
        mostBlobs = 0;
        zstd = util.optionals (plan.image.zstd or false) system.zstd;
      }
      // removeAttrs layer [ "closure" ]
    );

  base = {
    sharedDirectories = [
      "tmp"
      "var/tmp"
      "home/app"
    ];
    inherit root;
    closure = [ root ];
  };

  files = lib.imageFiles context;

  warm = lib.imageWarm context;

  layersWith =
    warmCaches:
    lib.imageLayers (
      context
      // {
        inherit mkLayer base warmCaches;
        projectFiles = util.optionalAttrs (files != null) { app = files; };
      }
    );

  # With these, NVIDIA's container runtime mounts the driver, and refuses one that is too old.
  capabilities = plan.image.capabilities or [ ];
  usesGpu = plan.cuda != null || environment.parts.usesGpu;
  forNvidia =
    util.optionalAttrs usesGpu { NVIDIA_VISIBLE_DEVICES = "all"; }
    // util.optionalAttrs (usesGpu || builtins.elem "graphics" capabilities) {
      NVIDIA_DRIVER_CAPABILITIES = builtins.concatStringsSep "," ([ "compute,utility" ] ++ capabilities);
    }
    // util.optionalAttrs (plan.cuda != null) {
      NVIDIA_REQUIRE_CUDA = "cuda>=${builtins.head (builtins.splitVersion plan.cuda)}.0";
    };
  variables = {
    HOME = home;
    LANG = "C.UTF-8";
    SSL_CERT_FILE = "/etc/ssl/certs/ca-certificates.crt";
    # `getpass.getuser`, which torch calls, would fail for a user that /etc/passwd lacks.
    USER = "app";
  }
  // forNvidia
  // assets.hubVariables
  // assets.dataVariables
  // plan.variables or { }
  // {
    PATH = "${environment}/bin:${plan.variables.PATH or "/usr/bin"}";
  };

  inherit (lib.meta context) meta repository;
  # A user or a query in a URL may be a secret.
  ifPublic = url: if url != null && builtins.match "[^@?]*" url != null then url else null;
  described = {
    title = plan.pname or name;
    version = plan.version or null;
    description = meta.description or null;
    url = ifPublic meta.homepage or null;
    source = ifPublic repository;
    licenses = meta.license.spdxId or null;
  };
  labelOf = key: {
    name = "org.opencontainers.image.${key}";
    value = described.${key};
  };
  labels = builtins.listToAttrs (
    map labelOf (builtins.filter (key: described.${key} != null) (builtins.attrNames described))
  );

  mkImage =
    warmCaches:
    let
      layers = layersWith warmCaches;
      forWarm = util.optionalAttrs (warmCaches != { }) { GEN2NIX_WARM = warm.mountPoint; };
    in
    mkStep "image.layout.write" "${name}-image" [ ] {
      inherit layers;
      inherit start; # Its build refuses a command that the environment lacks.
      inherit (plan) platform;
      repository = if name == "default" then plan.image.projectName or name else name;
      imageName = plan.image.name or "";
      tag = plan.image.tag or "latest";
      config = {
        Env = builtins.attrValues (
          builtins.mapAttrs (key: value: "${key}=${value}") (forWarm // variables)
        );
        User = "${user}:${user}";
        WorkingDir = if files != null then "/app" else home;
        Labels = labels // plan.image.labels or { };
      }
      // util.optionalAttrs (plan.image ? ports) {
        ExposedPorts = util.genAttrs plan.image.ports (_: { });
      }
      // (if command == [ ] then { Cmd = [ "python" ]; } else { Entrypoint = command; });
    }
    // {
      inherit layers;
    };
in
mkImage warm.caches
// {
  cold = mkImage { };
  inventory = lib.inventory context (
    [ environment ] ++ base.closure ++ environment.parts.libraries ++ environment.parts.programs
  );
}

# The `precompile` setting: a derivation for each of FlashInfer's kernels.
lib:
{
  plan,
  system,
  packages,
  mkEnvironment,
  ...
}:
let
  inherit (lib) util;

  # It has only what FlashInfer depends on, so that no other bump compiles the kernels again.
  ids = util.unique (
    map (id: plan.packages.${id}.partOf or id) plan.kernels.requires ++ plan.kernels.requires
  );
  buildEnvironment = mkEnvironment {
    attrs.name = "kernel-environment";
    step = "virtualenv.build";
    inherit ids;
    compilers = true;
    cuda = true;
    development = [ ];
  };
  entries = map (id: plan.packages.${id}) ids;
  exposed = builtins.filter (id: plan.packages.${id}.exposed or false) ids;

  mkKernel =
    kernel:
    system.mkStep "source.kernels.build_kernel install.package.finish:link" {
      name = util.storeName "flashinfer-${kernel}";
      pname = "flashinfer-python";
      inherit kernel buildEnvironment;
      inherit (system) shell;
      cuda = true;
      tools = system.basics.tools;
      program = util.storeFile "runtime" "precompile.py";
      buildInputs =
        map (id: packages.${id}) exposed
        ++ util.unique (map system.library (util.gatherLists entries "systemLibraries"));
      buildOnly = [ buildEnvironment ] ++ buildEnvironment.toolchain;
      linkedFrom = { };
      copies = { };
      optionalPlugins = [ ];
      untouched = [ ];
      programLibraries = [ ];
      autoPatchelfIgnoreMissingDeps = [ ];
    };
in
util.genAttrs (plan.kernels.names or [ ]) mkKernel

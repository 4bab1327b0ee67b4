# The steps of one package on the pinned system, with the hooks of an override among them.
lib:
{ run }:
let
  inherit (builtins) any filter;
  inherit (lib) util;
  inherit (lib.overrides) hooksOf ofBuilding;

  patching = hooksOf [ "Patch" ] ++ [
    "patchFlags"
    "patches"
  ];
  ofInstalling = hooksOf [
    "Install"
    "Fixup"
  ];
  forBash = patching ++ ofBuilding ++ ofInstalling;

  # The steps read these attributes of an override. A wheel is not unpacked, configured or built.
  takes =
    attrs:
    [
      "appendRunpaths"
      "autoPatchelfIgnoreMissingDeps"
      "buildInputs"
      "dontAutoPatchelf"
      "nativeBuildInputs"
      "propagatedBuildInputs"
      "runtimeDependencies"
      "src"
    ]
    ++ patching
    ++ util.optionals (attrs ? backend) ofBuilding
    ++ ofInstalling;

  # nixpkgs' wrappers of the compiler and the linker read variables of such names.
  ofWrappers =
    attrs:
    filter (name: builtins.match "NIX_(C|CXX|LD).*(FLAGS|COMPILE|LINK).*" name != null) (
      builtins.attrNames (attrs.env or { })
    );
  takesVariables =
    attrs: known:
    let
      unknown = filter (name: !builtins.elem name known) (ofWrappers attrs);
    in
    unknown == [ ]
    || lib.overrides.refuse attrs unknown "The pinned compilers take CPPFLAGS, CFLAGS and LDFLAGS.";
  nixFlags = [
    "NIX_CFLAGS_COMPILE"
    "NIX_CFLAGS_LINK"
    "NIX_LDFLAGS"
  ];

  hasAny = attrs: any (name: attrs ? ${name});
  # A path in a list must reach the store, which `toString` would not see to.
  asWords =
    value: if builtins.isList value then toString (map (word: "${word}") value) else "${value}";

  # Only an override pays for bash, and for compilers that read its flags.
  runPhases =
    group: phases: attrs:
    let
      hasHooks = hasAny attrs forBash;
      variables = filter (name: attrs ? ${name}) (
        forBash
        ++ [
          "pname"
          "src"
          "version"
        ]
      );
      assignment = name: "${name}=${util.quote (asWords attrs.${name})}";
      wrapped = attrs.buildEnvironment.withNixFlags;
    in
    assert takesVariables attrs (util.optionals (attrs ? backend) nixFlags);
    run group phases (
      attrs
      // util.optionalAttrs hasHooks {
        script = builtins.concatStringsSep "\n" (map assignment variables);
      }
      // util.optionalAttrs (attrs ? backend && (hasHooks || ofWrappers attrs != [ ])) {
        buildEnvironment = wrapped;
        buildOnly = attrs.buildOnly ++ [ wrapped ] ++ wrapped.toolchain;
      }
    );

  bash = line: [ { inherit line; } ];
  phase = name: body: bash "runHook pre${name}" ++ body ++ bash "runHook post${name}";

  building =
    phase "Unpack" ([ "source.backend.unpack" ] ++ bash "sourceRoot=source")
    ++ bash ''cd "$sourceRoot"; patchPhase''
    ++ phase "Configure" [ ]
    ++ phase "Build" [ "source.backend.build" ];

  # A build has its libraries in a layer of its own, so a change of the shared one does not reach it.
  forBuild =
    attrs:
    removeAttrs attrs [
      "autoPatchelfIgnoreMissingDeps"
      "linkedFrom"
      "relocateTo"
    ]
    // {
      buildInputs = filter (input: "${input}" != "${attrs.relocateTo}") attrs.buildInputs;
    };
  compile = attrs: runPhases "source" (building ++ [ "source.backend.keep" ]) (forBuild attrs);

  # A fetched source is compiled in one derivation and linked in another. A local package's later
  # steps need its source tree, and so may the later hooks of an override.
  buildPackage =
    attrs:
    let
      linking =
        removeAttrs attrs (
          forBash
          ++ [
            "backend"
            "cargo"
            "env"
          ]
        )
        // {
          compiled = compile attrs;
        };
      install = attrs: runPhases (if attrs ? backend then "source" else "install") (phasesOf attrs) attrs;
      needsTree = attrs.local != "" || attrs.editable != "" || hasAny attrs ofInstalling;
    in
    install (if attrs ? backend && !needsTree then linking else attrs);

  phasesOf =
    attrs:
    let
      install =
        if attrs ? backend then
          building ++ phase "Install" [ "source.backend.install" ]
        else if attrs ? compiled then
          [ "install.package.install_compiled" ]
        else
          phase "Install" ([ "install.package.install" ] ++ bash lib.overrides.patchWheel);
      finish =
        if hasAny attrs (hooksOf [ "Fixup" ]) then
          phase "Fixup" [ "install.binaries.patch" ] ++ [ "install.package.finish" ]
        else
          [ "install.package.finish:link" ];
    in
    install ++ finish;
in
{
  inherit
    buildPackage
    compile
    forBuild
    takes
    takesVariables
    ;
}

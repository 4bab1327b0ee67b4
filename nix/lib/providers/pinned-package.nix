# The steps of one package on the pinned system, with the hooks of an override among them.
lib:
{ run }:
let
  inherit (lib) util;

  # The steps read these attributes of an override. A wheel has no build to run hooks before.
  takes =
    attrs:
    [
      "appendRunpaths"
      "autoPatchelfIgnoreMissingDeps"
      "buildInputs"
      "dontAutoPatchelf"
      "nativeBuildInputs"
      "postFixup"
      "postInstall"
      "runtimeDependencies"
      "src"
    ]
    ++ util.optionals (attrs ? backend) [
      "postPatch"
      "preBuild"
    ];

  hookIn = attrs: name: util.optionals (attrs ? ${name}) [ "install.package.run_hook:${name}" ];
  buildSteps =
    attrs:
    [ "source.backend.unpack" ]
    ++ builtins.concatMap (hookIn attrs) [
      "postPatch"
      "preBuild"
    ]
    ++ [ "source.backend.build" ];

  # A build has its libraries in a layer of its own, so a change of the shared one does not reach it.
  forBuild =
    attrs:
    removeAttrs attrs [
      "autoPatchelfIgnoreMissingDeps"
      "linkedFrom"
      "relocateTo"
    ]
    // {
      buildInputs = builtins.filter (input: "${input}" != "${attrs.relocateTo}") attrs.buildInputs;
    };
  compile =
    attrs: run "source" (toString (buildSteps attrs ++ [ "source.backend.keep" ])) (forBuild attrs);

  # A fetched source is compiled in one derivation and linked in another. A local package's later
  # steps need its source tree, and so may the later hooks of an override.
  buildPackage =
    attrs:
    let
      linking = removeAttrs attrs [
        "backend"
        "cargo"
        "postPatch"
        "preBuild"
      ];
      install = attrs: run (if attrs ? backend then "source" else "install") (packageSteps attrs) attrs;
      needsTree = attrs.local != "" || attrs.editable != "" || attrs ? postInstall || attrs ? postFixup;
      isApart = attrs ? backend && !needsTree;
    in
    install (if isApart then linking // { compiled = compile attrs; } else attrs);

  packageSteps =
    attrs:
    let
      hook = hookIn attrs;
      install =
        if attrs ? backend then
          buildSteps attrs ++ [ "source.backend.install" ]
        else if attrs ? compiled then
          [ "install.package.install_compiled" ]
        else
          [ "install.package.install" ];
      withFixup = [ "install.binaries.patch" ] ++ hook "postFixup" ++ [ "install.package.finish" ];
      finish = if attrs ? postFixup then withFixup else [ "install.package.finish:link" ];
    in
    toString (install ++ hook "postInstall" ++ finish);
in
{
  inherit
    buildPackage
    compile
    forBuild
    takes
    ;
}

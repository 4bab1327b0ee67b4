# Makes `overrideAttrs` work alike on both systems, and refuses by name what no build would act on.
lib:
let
  inherit (builtins) attrNames filter isFunction;
  inherit (lib) util;

  # Every `old` has these, so that an override can add to them without `or [ ]`.
  blanks =
    util.genAttrs [
      "appendRunpaths"
      "buildInputs"
      "nativeBuildInputs"
      "patches"
      "propagatedBuildInputs"
      "runtimeDependencies"
    ] (_: [ ])
    // util.genAttrs [ "env" "meta" "passthru" ] (_: { });

  # These ask for nothing that a build does not do anyway.
  isIdle =
    name: value:
    value == null
    || value == ""
    || value == [ ]
    || name == "hardeningDisable"
    || value == false && builtins.match "do(Install)?Check" name != null
    || value == true && builtins.match "dont(Strip|Configure|Use.*|Wrap.*)|strictDeps" name != null;

  refuse =
    attrs: names: remedy:
    util.fail "the override of ${attrs.pname or attrs.name} sets ${builtins.concatStringsSep ", " names}, which would have no effect. ${remedy}";

  override =
    _:
    util.fail "a package takes `overrideAttrs`, and no `override`. For its sdist, set uv's no-binary-package.";

  # A change is a set, a function of `old`, or one of `finalAttrs` and `old`.
  attrsOf =
    change: final: old:
    let
      first = if isFunction change then change old else change;
    in
    if isFunction first then change final old else first;

  # Most of nixpkgs exports every attribute, so people write variables beside `env`.
  withVariablesInEnv =
    old: new:
    let
      names = filter (name: builtins.match "[A-Z][A-Z0-9_]*" name != null) (attrNames new);
      env = new.env or old.env // util.genAttrs names (name: toString new.${name});
    in
    removeAttrs new names // util.optionalAttrs (names != [ ]) { inherit env; };

  # `translate` turns attributes that one kind of derivation offers into those that it is built from.
  translated =
    translate: change: final: old:
    translate old (withVariablesInEnv old (attrsOf change final old));

  hooksOf = builtins.concatMap (phase: [
    "pre${phase}"
    "post${phase}"
  ]);
in
{
  inherit blanks hooksOf refuse;

  ofBuilding = hooksOf [
    "Unpack"
    "Configure"
    "Build"
  ];

  # A wheel has no source tree, so its patches apply to its installed files.
  patchWheel = ''pushd "$out"/lib/python*/site-packages >/dev/null; patchPhase; popd >/dev/null'';

  # This takes the place of stdenv on the pinned system, and so knows all that a build acts on.
  overridable =
    {
      takes ? [ ],
      translate ? _old: new: new,
    }:
    make: given:
    let
      ofNix = [
        "meta"
        "passthru"
      ];
      own = attrNames given ++ [
        "env"
        "name"
      ];
      listed = builtins.concatStringsSep ", " (takes ++ [ "env" ]);

      build =
        attrsFor:
        let
          final = attrsFor (final // { finalPackage = package; });
          added = attrNames (removeAttrs final (own ++ ofNix));
          idle = filter (name: isIdle name final.${name}) added;
          unknown = filter (name: !builtins.elem name (takes ++ idle)) added;
          plain =
            if unknown == [ ] then
              make (removeAttrs final (idle ++ ofNix))
            else
              refuse final unknown ''
                The pinned system has no stdenv, and here it takes ${listed}.
                To replace a phase, or for all else that stdenv does, set system = "nixpkgs".'';
          shown = util.genAttrs [ "pname" "shellHook" "src" "version" ] (_: null) // blanks;
          package =
            plain
            // builtins.intersectAttrs shown final
            // final.passthru
            // {
              inherit override;
              out = package;
              overrideAttrs =
                change:
                build (
                  final:
                  let
                    old = attrsFor final;
                  in
                  old // translated translate change final old
                );
            };
        in
        package;
    in
    build (_: blanks // given);

  # stdenv hands any attribute to the build, so here the ones that it passes over are listed.
  guarded =
    {
      skipped ? _package: [ ],
      remedy ? "",
      translate ? _old: new: new,
    }:
    let
      guard =
        package:
        package
        // {
          inherit override;
          overrideAttrs =
            change:
            let
              new = package.overrideAttrs (final: old: translated translate change final old);
              idle = filter (name: !isIdle name (new.${name} or null)) (skipped new);
            in
            if idle == [ ] then guard new else refuse package idle remedy;
        };
    in
    guard;

  # A package links what it propagates. overlay.nix installs the Python packages among those.
  ofPackage =
    old: new:
    new
    // util.optionalAttrs (new ? propagatedBuildInputs) {
      buildInputs = new.buildInputs or old.buildInputs ++ new.propagatedBuildInputs;
    };

  # This does what nixpkgs' `mkShell` does with its arguments. Without our hook there is no Python.
  ofShell =
    hook: old: new:
    let
      attrs = old // new;
      inherited = util.gatherLists attrs.inputsFrom;
      hasHook = builtins.replaceStrings [ hook ] [ "" ] attrs.shellHook != attrs.shellHook;
    in
    new
    // {
      packages = [ ];
      inputsFrom = [ ];
      nativeBuildInputs =
        attrs.nativeBuildInputs
        ++ attrs.packages
        ++ inherited "nativeBuildInputs"
        ++ inherited "propagatedNativeBuildInputs";
      buildInputs = attrs.buildInputs ++ inherited "buildInputs" ++ inherited "propagatedBuildInputs";
      shellHook = builtins.concatStringsSep "\n" (
        builtins.catAttrs "shellHook" attrs.inputsFrom
        ++ util.optionals (!hasHook) [ hook ]
        ++ [ attrs.shellHook ]
      );
    };
}

# A stdenv on the pinned system's programs. Like the real one, it hands a build the `dev` output of
# each input, unless the caller has named an output.
{ layers, system }:
{
  cc ? null,
}:
let
  getDev =
    input:
    if !(input == null || input ? outPath || builtins.isString input || builtins.isPath input) then
      throw "Dependency is not of a valid type"
    else if input.outputSpecified or false then
      input
    else
      input.dev or input.out or input;
  inputLists = {
    buildInputs = null;
    nativeBuildInputs = null;
    propagatedBuildInputs = null;
  };
  programs = [
    layers.shell
    layers.patchelf
  ]
  ++ (if cc == null then [ ] else [ cc ]);

  stdenv = derivation {
    inherit system;
    name = "stdenv";
    builder = "${layers.shell}/bin/bash";
    args = [
      "-c"
      "${layers.shell}/bin/install -D ${./mock-setup.sh} $out/setup && exit"
    ];
  };

  checkedEnv =
    attrs:
    builtins.mapAttrs (
      name: value:
      if attrs ? ${name} then
        throw "`env` has ${name}, which is an argument of the derivation too"
      else if builtins.match "string|bool|int" (builtins.typeOf value) == null && !value ? drvPath then
        throw "`env` has ${name}, which is a ${builtins.typeOf value}"
      else
        value
    ) (attrs.env or { });

  mkDerivation = attrs: extensible (_: attrs);
  extensible =
    attrsFor:
    let
      attrs = attrsFor (attrs // { finalPackage = plain // common; });
      isStructured = attrs.__structuredAttrs or false;
      outputs = attrs.outputs or [ "out" ];
      plain = derivation (
        removeAttrs attrs [
          "env"
          "meta"
          "passthru"
        ]
        // builtins.mapAttrs (_: map getDev) (builtins.intersectAttrs inputLists attrs)
        // (if isStructured then { env = checkedEnv attrs; } else checkedEnv attrs)
        // {
          inherit system outputs stdenv;
          name = attrs.name or "${attrs.pname}-${attrs.version}";
          builder = "${layers.shell}/bin/bash";
          args = [
            "-c"
            "source ${stdenv}/setup; genericBuild"
          ];
          __ignoreNulls = true;
          initialPath = builtins.concatStringsSep ":" (map (program: "${program}/bin") programs);
          dynamicLinker = "${layers.libc}/lib/ld-linux-x86-64.so.2";
          libcDirectory = "${layers.libc}/lib";
        }
      );
      named = name: {
        inherit name;
        value = plain.${name} // common // { outputSpecified = true; };
      };
      common =
        builtins.listToAttrs (map named outputs)
        // attrs.passthru or { }
        // {
          meta = attrs.meta or { };
          overrideAttrs =
            change:
            extensible (
              final:
              let
                old = attrsFor final;
              in
              old // (if builtins.isFunction (change old) then change final old else change old)
            );
        };
    in
    plain // common;
in
{
  inherit cc mkDerivation;
  hostPlatform = { inherit system; };
}

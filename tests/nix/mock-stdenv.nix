# A stdenv on the pinned system's programs. Like the real one, it hands a build the `dev` output of
# each input, unless the caller has named an output.
{ layers, system }:
{
  cc ? null,
}:
let
  getDev = input: if input.outputSpecified or false then input else input.dev or input;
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

  mkDerivation =
    attrs:
    let
      isStructured = attrs.__structuredAttrs or false;
      outputs = attrs.outputs or [ "out" ];
      plain = derivation (
        removeAttrs attrs [
          "env"
          "meta"
          "passthru"
        ]
        // builtins.mapAttrs (_: map getDev) (builtins.intersectAttrs inputLists attrs)
        // (if isStructured then { env = attrs.env or { }; } else attrs.env or { })
        // {
          inherit system outputs;
          name = attrs.name or "${attrs.pname}-${attrs.version}";
          builder = "${layers.shell}/bin/bash";
          args = [ ./mock-setup.sh ];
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
          overrideAttrs = change: mkDerivation (attrs // change attrs);
        };
    in
    plain // common;
in
{
  inherit cc mkDerivation;
  hostPlatform = { inherit system; };
}

# Refuses by name what an override or an overlay sets and no build would act on.
lib:
let
  inherit (lib) util;

  # These ask for nothing that a build does not do anyway.
  isIdle =
    name: value:
    value == null
    || value == ""
    || value == [ ]
    || value == false && builtins.match "do(Install)?Check" name != null
    || value == true && builtins.match "dont(Strip|Configure)|strictDeps" name != null;

  refuse =
    subject: names: remedy:
    util.fail "the override of ${subject} sets ${builtins.concatStringsSep ", " names}, which would have no effect. ${remedy}";

  normal =
    name:
    builtins.replaceStrings (util.characters "ABCDEFGHIJKLMNOPQRSTUVWXYZ_.")
      (util.characters "abcdefghijklmnopqrstuvwxyz--")
      name;
in
{
  # The pinned system has no stdenv, so it knows all that it acts on. This gives the new attributes.
  onlyKnown =
    known: old: change:
    let
      new = if builtins.isFunction change then change old else change;
      others = removeAttrs new (
        builtins.attrNames old
        ++ known
        ++ [
          "env"
          "meta"
          "name"
          "passthru"
        ]
      );
      unknown = builtins.filter (name: !isIdle name new.${name}) (builtins.attrNames others);
      # nixpkgs' wrappers of the compiler and the linker read these.
      ofWrappers = builtins.filter (
        name: builtins.match "NIX_(C|CXX|LD).*(FLAGS|COMPILE|LINK).*" name != null
      ) (builtins.attrNames (new.env or { }));
      subject = old.pname or old.name;
    in
    if builtins.isFunction new then
      util.fail "the override of ${subject} takes two arguments. The pinned system gives only `old`."
    else if unknown != [ ] then
      refuse subject unknown ''
        Here the pinned system takes ${builtins.concatStringsSep ", " (known ++ [ "env" ])}.
        A variable goes into `env`. For all that stdenv does, set system = "nixpkgs".''
    else if ofWrappers != [ ] then
      refuse subject ofWrappers "The pinned compilers take CPPFLAGS, CFLAGS and LDFLAGS."
    else
      old // removeAttrs new (builtins.attrNames others);

  # stdenv hands any attribute to the build, so here the ones that it passes over are listed.
  allBut =
    skipped: remedy:
    let
      guard =
        package:
        package
        // {
          overrideAttrs =
            change:
            let
              new = package.overrideAttrs change;
              idle = builtins.filter (name: !isIdle name (new.${name} or null)) (skipped new);
            in
            if idle == [ ] then guard new else refuse (package.pname or package.name) idle remedy;
        };
    in
    guard;

  # This gives the packages with the overlay's. `elsewhere` lists those of the project's other plans.
  applyOverlay =
    plan: elsewhere: planned: changed:
    let
      names = builtins.attrNames changed;
      unknown = builtins.filter (name: !planned ? ${name} && !builtins.elem name elsewhere) names;
      joined = builtins.filter (name: plan.packages.${name} or { } ? partOf) names;
      first = builtins.head unknown;
      remedy =
        if planned ? ${normal first} then
          "Write it as ${normal first}."
        else
          "Add it with `uv add`, or remove it from the overlay. A helper belongs in a `let`.";
    in
    if unknown != [ ] then
      util.fail "the overlay sets ${first}, which is no package of the lock. ${remedy}"
    else if joined != [ ] then
      util.fail ''
        the overlay sets ${builtins.head joined}, which is built as one with ${
          plan.packages.${builtins.head joined}.partOf
        }, since they link each other.
        Override that package instead.''
    else
      planned // changed;
}

# The `image.trim` setting: what each kind of layer lacks. builders/image/trim.py applies it.
lib:
{ plan, environment, ... }:
let
  inherit (lib) util;

  inherit (plan.image) trim;
  ifTrimmed = util.optionalAttrs (plan.image ? trim);

  # Wheels that link each other lie in the store path of one of them.
  holderOf = id: plan.packages.${id}.partOf or id;
  membersOf = id: [ id ] ++ plan.packages.${id}.cycle or [ ];
  pathIn =
    id: path:
    "${environment.parts.packages.${holderOf id}}/lib/python${plan.python}/site-packages/${path}";

  ofMember =
    id:
    let
      trimmed = plan.packages.${id}.trimmed or { };
      winnerOf = path: trimmed.shadowed.${path};
      shadowed = builtins.filter (path: holderOf (winnerOf path) != holderOf id) (
        builtins.attrNames (trimmed.shadowed or { })
      );
      link = path: {
        name = builtins.unsafeDiscardStringContext (pathIn id path);
        value = pathIn (winnerOf path) path;
      };
    in
    {
      leftOut = map (pathIn id) trimmed.leftOut or [ ];
      stripped = map (pathIn id) trimmed.stripped or [ ];
      links = builtins.listToAttrs (map link shadowed);
    };
in
{
  ofPython = ifTrimmed { stripped = [ "*" ]; };
  ofCompilers = ifTrimmed {
    stripped = [ "*" ];
    leftOut = trim.compilers;
  };
  ofLibraries = ifTrimmed { leftOut = trim.libraries; };
  ofPackages =
    ids:
    let
      members = map ofMember (builtins.concatMap membersOf ids);
      hasComponent = builtins.any (id: plan.packages.${id} ? exposed) (builtins.concatMap membersOf ids);
    in
    ifTrimmed {
      leftOut = util.gatherLists members "leftOut" ++ util.optionals hasComponent trim.libraries;
      stripped = util.gatherLists members "stripped";
      links = util.gatherSets members "links";
    };
}

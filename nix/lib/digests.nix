# Reduces a project's files to digests of what can change a plan.
# src/gen2nix/lock/digests.py does the same, and a property test holds the two together.
lib:
let
  inherit (lib) util;

  keys = builtins.fromTOML lib.files.data."inputs.toml";
  watched = keys.selection ++ keys.build;
  isBelow = util.isWithin ".";

  digest = text: builtins.substring 0 16 (builtins.hashString "sha256" text);
  byteOrderMark = builtins.fromJSON ''"\ufeff"'';
  clean = builtins.replaceStrings [ "\r" byteOrderMark ] [ "" "" ];

  isStatement = line: builtins.match "[ \t]*(#.*)?" line == null;
  statements = text: builtins.filter isStatement (util.splitString "\n" text);
  bare = line: builtins.head (builtins.match "[ \t]*([^# \t]([^#]*[^# \t])?)[ \t]*(#.*)?" line);

  leaves = prefix: text: lib.tomlLeaves prefix (clean text);
  textOf = leaf: "${leaf.key}=${leaf.value}";
  isWatched = leaf: isBelow watched leaf.key && !isBelow keys.except leaf.key;
  ofLeaf = leaf: digest (textOf leaf);
  ofToml = prefix: text: map ofLeaf (builtins.filter isWatched (leaves prefix text));

  # A package is one digest. A local one has one for each line, as two branches may add to it.
  ofLock =
    text:
    builtins.concatMap (
      block:
      let
        start = builtins.substring 0 200 block;
        name = builtins.head (util.splitString "\n" start);
        isFetched = builtins.match "name = [^{]*source = \\{ (registry|git|url|path) .*" start != null;
      in
      if isFetched then [ (digest block) ] else map (line: digest "${name} ${line}") (statements block)
    ) (util.splitString "\n\n\\[\\[package]]\n" text);
  joinLines = builtins.concatStringsSep "\n";
  spaceTables = builtins.replaceStrings [ "\n[" ] [ "\n\n[" ];
  tidyLock = text: spaceTables (joinLines (statements (clean text))) + "\n";
in
{
  inherit leaves;

  # This gives the digests of each way to read the file, the quickest first. One must match.
  ofFile =
    path:
    let
      text = builtins.readFile path;
      name = baseNameOf path;
      prefixes = {
        "pyproject.toml" = "";
        "uv.toml" = "tool.uv";
        "hatch.toml" = "tool.hatch";
      };
    in
    if prefixes ? ${name} then
      [ (ofToml prefixes.${name} text) ]
    else if name == "uv.lock" then
      [
        (ofLock text)
        (ofLock (tidyLock text))
      ]
    else
      [ (map (line: digest (bare line)) (statements (clean text))) ];

  # This gives one digest of the settings that apply to an environment.
  ofSettings =
    path: environment:
    let
      applies =
        { key, ... }:
        isBelow [ "tool.gen2nix.envs.${environment}" ] key
        || isBelow [ "tool.gen2nix" ] key && !isBelow [ "tool.gen2nix.envs" ] key;
      found = builtins.filter applies (leaves "" (builtins.readFile path));
      sorted = builtins.attrNames (util.genAttrs (map textOf found) (_: null));
      # Of all the lists, only a command depends on its order.
      commands = builtins.filter (it: builtins.match ".*\\.command" it.key != null) found;
    in
    digest (joinLines (sorted ++ map textOf (builtins.sort (a: b: a.key < b.key) commands)));
}

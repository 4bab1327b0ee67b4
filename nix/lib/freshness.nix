# Finds the first input that has changed since a plan was made. gen2nix/runtime/freshness.py defines
# the kinds of inputs and says why, and a property test holds the two together.
lib:
let
  inherit (builtins)
    attrNames
    attrValues
    concatMap
    concatStringsSep
    elemAt
    filter
    head
    isAttrs
    isList
    isString
    match
    substring
    ;
  inherit (lib) util;

  keys = builtins.fromTOML lib.files.data."inputs.toml";
  digest = text: substring 0 16 (builtins.hashString "sha256" text);
  asSet = list: util.genAttrs list (_: null);
  concat = concatStringsSep "";

  byteOrderMark = builtins.fromJSON ''"\ufeff"'';
  normalText =
    path: builtins.replaceStrings [ "\r" byteOrderMark ] [ "" "" ] (builtins.readFile path);

  isStatement = line: match "[ \t]*(#.*)?" line == null;
  statements = text: filter isStatement (util.splitString "\n" text);
  withoutComment = line: head (match "[ \t]*([^# \t]([^#]*[^# \t])?)[ \t]*(#.*)?" line);

  # `replace` gets the number of a match and its groups.
  substitute =
    pattern: replace: text:
    let
      parts = builtins.split pattern text;
      partAt =
        index:
        if isString (elemAt parts index) then
          elemAt parts index
        else
          replace (index / 2) (elemAt parts index);
    in
    concat (builtins.genList partAt (builtins.length parts));

  time = "[0-9]{2}:[0-9]{2}(:[0-9]{2}(\\.[0-9]+)?)?";
  date = "([0-9]{4}-[0-9]{2}-[0-9]{2}([Tt ]${time}([Zz]|[+-]${time})?)?|${time})";
  asNumber = _: groups: "1" + substring 0 18 (concat (util.splitString "[^0-9]" (head groups)));
  section = number: "gen2nix-section-${toString number}";
  withNumber = number: groups: "\n${head groups}${section number}.${elemAt groups 1}";

  tomlSections =
    text:
    let
      withoutDates = substitute date asNumber text;
      document = builtins.fromTOML (
        substitute "\n[ \t]*(\\[\\[?)[ \t]*([A-Za-z_])" withNumber "\n${withoutDates}\n"
      );
      numberOf = name: builtins.fromJSON (substring (builtins.stringLength (section "")) (-1) name);
      names = builtins.sort (a: b: numberOf a < numberOf b) (
        filter (util.hasPrefix (section "")) (attrNames document)
      );
    in
    filter (table: table != { }) (
      [ (removeAttrs document names) ] ++ map (name: document.${name}) names
    );

  watchedItems =
    rules: key: isWatched: value:
    let
      inside =
        name:
        let
          inner = if key == "" then name else "${key}.${name}";
        in
        watchedItems rules inner (rules.${inner} or isWatched) value.${name};
      items = if isList value then value else [ value ];
    in
    if isAttrs value && value != { } then
      concatMap inside (attrNames value)
    else
      util.optionals isWatched (map (item: { inherit key item; }) items);

  canonical =
    value:
    if isAttrs value then
      "{${concat (map (name: "${name}=${canonical value.${name}}") (attrNames value))}}"
    else if isList value then
      "[${concat (map canonical value)}]"
    else if isString value then
      "${toString (builtins.stringLength value)}:${value}"
    else if builtins.isFloat value then
      "float;"
    else
      "${builtins.toJSON value};";

  tomlTexts =
    prefix: rules: text:
    let
      found = concatMap (watchedItems rules prefix (rules.${prefix} or false)) (tomlSections text);
      textsOf =
        key: entries:
        let
          values = map (entry: entry.item) entries;
          isUnordered = match ".*dependenc.*|.*\\.workspace\\.members" key != null;
        in
        map (value: "${key}=${canonical value}") (if isUnordered then values else [ values ]);
    in
    builtins.concatLists (
      attrValues (builtins.mapAttrs textsOf (builtins.groupBy (entry: entry.key) found))
    );

  blockTexts =
    block:
    let
      start = substring 0 200 block;
      firstLine = head (util.splitString "\n" start);
      isFetched = match "name = [^{]*source = \\{ (registry|git|url|path) .*" start != null;
    in
    if isFetched then [ block ] else map (line: "${firstLine} ${line}") (statements block);
  lockTexts = text: concatMap blockTexts (util.splitString "\n\n\\[\\[package]]\n" text);
  tidyLock =
    text:
    builtins.replaceStrings [ "\n[" ] [ "\n\n[" ] (concatStringsSep "\n" (statements text)) + "\n";

  # Each kind gives the texts of every way to read a file, the quickest first. One must match.
  kinds = {
    project =
      path:
      let
        prefixes = {
          "pyproject.toml" = "";
          "uv.toml" = "tool.uv";
          "hatch.toml" = "tool.hatch";
        };
        rules =
          util.genAttrs (keys.selection ++ keys.build) (_: true) // util.genAttrs keys.except (_: false);
      in
      file: [ (tomlTexts prefixes.${baseNameOf path} rules (normalText file)) ];
    settings =
      environment:
      let
        rules = {
          "tool.gen2nix" = true;
          "tool.gen2nix.envs" = false;
          "tool.gen2nix.envs.${environment}" = true;
        };
      in
      file: [ (tomlTexts "" rules (normalText file)) ];
    lock = _: file: [
      (lockTexts (builtins.readFile file))
      (lockTexts (tidyLock (normalText file)))
    ];
    lines = _: file: [ (map withoutComment (statements (normalText file))) ];
    text = _: file: [ [ (normalText file) ] ];
  };

  parse =
    name:
    let
      parts = match "([a-z]+):(.*)" name;
    in
    rec {
      kind = head parts;
      subject = elemAt parts 1;
      path = if kind == "settings" then "pyproject.toml" else subject;
    };
in
rec {
  inherit keys;

  readToml = file: builtins.fromTOML (normalText file);

  digestsOf =
    root: name:
    let
      inherit (parse name) kind subject path;
    in
    map (map digest) (kinds.${kind} subject (root + "/${path}"));

  firstChanged =
    checkout: recorded:
    let
      hasChanged =
        name:
        let
          inherit (parse name) path;
          before = asSet (builtins.concatLists (attrValues recorded.${name}));
          differs = !builtins.any (digests: asSet digests == before) (digestsOf checkout.root name);
          hint = "gen2nix: Nix cannot read ${path}. Fix any fault there, and run `gen2nix update`.";
        in
        builtins.pathExists (checkout.root + "/${path}")
        # Nothing is recorded of a file that git ignores, so a new one counts only in a flake.
        && (
          if recorded.${name} == null then checkout.isFiltered else builtins.addErrorContext hint differs
        );
      changed = util.findFirst hasChanged null (attrNames recorded);
    in
    if changed == null then null else (parse changed).path;
}

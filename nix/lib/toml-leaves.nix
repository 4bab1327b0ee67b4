# Lists every value of a TOML text as { key, value }, both text. Keys are dotted, and the items of a
# list share its key. Dates and floats read as "0".
#
# `fromTOML` cannot be used on the whole. Nothing catches its failure, and it fails on a date, on a
# file in the middle of an edit, and in Nix 2.8 on a table that follows its own array of tables.
lib: prefix: text:
let
  inherit (lib.util) optionals;

  character = ''[^"\\]|\\.'';
  kinds = [
    ''"""("?"?(${character}))*"""+''
    "'''('?'?[^'])*'''+"
    ''"([^"\\${"\n"}]|\\.)*"''
    "'[^'\n]*'"
    "#[^\n]*"
    "[][{}=,\n]"
    "[^][{}=,\n \t#\"']+"
  ];
  parts = builtins.split "(${builtins.concatStringsSep "|" kinds})" text;
  start = builtins.substring 0 1;
  tokens = builtins.filter (token: start token != "#") (
    map builtins.head (builtins.filter builtins.isList parts)
  );

  isString = token: start token == "\"" || start token == "'";
  # Nix lacks two escapes of TOML 1.1.
  olderEscapes = {
    e = "\\u001B";
    x = "\\u00";
  };
  olderEscape = letter: olderEscapes.${letter} or "\\${letter}";
  olderPart = part: if builtins.isString part then part else olderEscape (builtins.head part);
  asOlderToml =
    token:
    if start token == "\"" then
      builtins.concatStringsSep "" (map olderPart (builtins.split "\\\\(.)" token))
    else
      token;
  parse = token: (builtins.fromTOML "it = ${asOlderToml token}\n").it;
  valueOf =
    token:
    if isString token then
      parse token
    else if token == "true" || token == "false" then
      token
    else if builtins.match "[+-]?(0|[1-9](_?[0-9]){0,17})|0x[0-9A-Fa-f]{1,15}" token != null then
      toString (parse token)
    else
      "0";
  leaf = key: value: { inherit key value; };
  join = table: key: if table == "" then key else "${table}.${key}";

  # `open` holds the lists and inline tables that are not closed yet, the innermost first.
  expect =
    expects: key: state:
    state // { inherit expects key; };
  afterValue =
    state:
    let
      inner = builtins.head state.open;
    in
    if state.open != [ ] && inner.isList then expect "value" inner.key state else expect "key" "" state;
  enter =
    state: isList:
    let
      opened = {
        inherit isList;
        inherit (state) key;
      };
    in
    afterValue (state // { open = [ opened ] ++ state.open; });
  leave =
    state: afterValue (state // { open = optionals (state.open != [ ]) (builtins.tail state.open); });

  inValue =
    state: token:
    if token == "[" || token == "{" then
      enter state (token == "[")
    else if token == "]" then
      leave state
    else if token == "," || token == "\n" then
      state
    else
      afterValue (state // { leaves = state.leaves ++ [ (leaf state.key (valueOf token)) ]; });

  inKey =
    state: token:
    let
      table = if state.open == [ ] then state.table else (builtins.head state.open).key;
    in
    if token == "=" then
      expect "value" (join table state.key) state
    else if token == "}" then
      leave state
    else if token == "]" && state.key != "" then
      afterValue (state // { table = join prefix state.key; })
    else if token == "[" || token == "]" || token == "," || token == "\n" then
      afterValue state
    else
      state // { key = state.key + (if isString token then parse token else token); };

  step =
    state: token:
    let
      next = (if state.expects == "value" then inValue else inKey) state token;
    in
    # Left lazy, these would nest as deep as the file is long.
    builtins.seq next.leaves (builtins.seq next.open (builtins.seq next.key next));
in
(builtins.foldl' step {
  expects = "key";
  table = prefix;
  key = "";
  open = [ ];
  leaves = [ ];
} tokens).leaves

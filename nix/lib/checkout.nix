# The project's files as a flake sees them, also where no flake is used.
lib: root:
let
  inherit (lib.util) hasPrefix;

  findTop =
    directory:
    if toString directory == "/" || toString directory == builtins.storeDir then
      null
    else if builtins.pathExists (directory + "/.git") then
      directory
    else
      findTop (dirOf directory);
  top = findTop root;
  isInStore = hasPrefix "${builtins.storeDir}/" (toString root);

  # A flake's files lie in the store. A path outside it stays absolute.
  inRepository =
    path:
    let
      parts = builtins.match "${builtins.storeDir}/[^/]*/?(.*)" (toString path);
    in
    if parts == null then toString path else builtins.head parts;

  below = builtins.substring (builtins.stringLength (toString top)) (-1) (toString root);
  tracked = /. + builtins.unsafeDiscardStringContext "${(builtins.fetchGit top).outPath}${below}";
  isTracked = !isInStore && top != null && builtins.pathExists (tracked + "/pyproject.toml");
in
{
  inherit root inRepository;
  isFiltered = isInStore && top == null;

  # A working tree holds secrets and data, which must stay out of the store.
  tracked = if isTracked then tracked else root;
}

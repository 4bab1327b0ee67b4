# The tracked files that an image has in /app, or null if it has none.
lib:
{
  plan,
  checkout,
  sources,
  ...
}:
let
  inherit (builtins) any attrNames filter;
  inherit (lib) util;

  directory = plan.project or ".";
  top = checkout.tracked + "/${directory}";
  globs = plan.image.files or null;

  matches = glob: relative: builtins.match globs.${glob} relative != null;
  isBelow = glob: relative: builtins.match "(${globs.${glob}})(/.*)?" relative != null;

  filesBelow =
    prefix:
    let
      types = builtins.readDir (top + "/${prefix}");
      visit =
        name: if types.${name} == "directory" then filesBelow "${prefix}${name}/" else [ (prefix + name) ];
    in
    builtins.concatMap visit (attrNames types);
  tracked = filesBelow "";
  chosen = filter (file: any (glob: isBelow glob file) (attrNames globs)) tracked;
  idle = filter (glob: isOutside || !any (isBelow glob) tracked) (attrNames globs);

  withParents = path: if path == "." then [ ] else [ path ] ++ withParents (dirOf path);
  kept = util.genAttrs (builtins.concatMap withParents chosen) (_: true);
  isChosen = relative: globs == null || kept ? ${relative};

  hasOwnNix =
    builtins.pathExists (top + "/nix")
    && removeAttrs (builtins.readDir (top + "/nix")) [ "generated" ] != { };
  ofTheFlake = [
    "flake.lock"
    "flake.nix"
    (if hasOwnNix then "nix/generated" else "nix")
    "uv.lock"
  ];
  # What is left out by default takes a glob that spells the start of its name.
  naming = filter (glob: !util.hasPrefix "*" (baseNameOf glob)) (attrNames globs);
  isNamed = relative: globs != null && any (glob: matches glob relative) naming;
  source = lib.localSource {
    inherit sources isNamed;
    root = checkout.tracked;
    directory = {
      path = directory;
      exclude = filter (path: !isNamed path) ofTheFlake;
    };
  };

  # A project that is no package is not in its environment, and its command needs its files.
  isPackage = any (entry: entry.directory.path or null == directory) (
    builtins.attrValues plan.packages
  );
  isOutside = util.hasPrefix ".." directory;
  leaking = filter (path: !util.hasPrefix ".." path && isChosen path) (
    plan.image.withCredentials or [ ]
  );
in
if globs == { } || globs == null && (isPackage || isOutside) then
  null
else if globs != null && idle != [ ] then
  util.fail ''
    `image.files` has ${toString idle}, which matches no file that git tracks in the project.
    Run `git add` on the files, or correct the setting.''
else if leaking != [ ] then
  util.fail ''
    ${toString leaking} has a URL with credentials, and the image would hold that file.
    Credentials belong in UV_INDEX_<NAME>_USERNAME and _PASSWORD, in `uv auth login` or in ~/.netrc.
    Or choose the image's files with the `image.files` setting.''
else
  source.own (relative: _: isChosen relative)

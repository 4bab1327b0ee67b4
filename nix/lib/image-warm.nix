# The caches that `gen2nix warm` has put into the store, by their places in the image.
lib:
{
  name,
  directory,
  environment,
  ...
}:
let
  inherit (lib) util fixedOutputs;

  pins = directory + "/warm.json";
  stored = builtins.fromJSON (builtins.readFile pins);
  runs = util.optionalAttrs (builtins.pathExists pins) stored.runs;
  mountPoint = "/opt/gen2nix/warm";

  absent = "builtin:this store lacks the warm cache: run `gen2nix warm DIR` with its recording";
  treeOf =
    run:
    if run.fingerprint == environment.fingerprint then
      fixedOutputs.fixed "recursive" "gen2nix-warm" run.sha256 absent null
    else
      util.fail ''
        the warm cache of ${name} is stale: packages or compilers have changed since its run on ${run.gpu}.
        Record it again in .#${name}.image.cold, and run `gen2nix warm`. Or delete warm.json in nix/generated/${name}.'';
  placed = key: {
    name = "${builtins.substring 1 (-1) mountPoint}/${key}";
    value = treeOf runs.${key};
  };
in
{
  inherit mountPoint;
  caches = builtins.listToAttrs (map placed (builtins.attrNames runs));
}

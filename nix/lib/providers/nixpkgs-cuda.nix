# The CUDA toolkit of the user's nixpkgs, and the plan's rules applied to its versions.
lib:
{
  plan,
  pkgs,
  cudaPackages,
  ...
}:
let
  inherit (lib) util;
  inherit (util) lookUp;

  wanted = util.splitString "\\." plan.cuda;
  minor = builtins.fromJSON (builtins.elemAt wanted 1);
  distance = n: if n < minor then 2 * (minor - n) + 1 else 2 * (n - minor);
  minors = builtins.sort (a: b: distance a < distance b) (builtins.genList (n: n) 12);
  nearest = lookUp pkgs (map (n: "cudaPackages_${builtins.head wanted}_${toString n}") minors);
  set = if cudaPackages != null then cudaPackages else nearest;
  release = set.cudaMajorMinorVersion or set.cudaVersion;

  # A component that the release lacks still has an attribute.
  isReal = package: package.version != "0-unsupported" && !(package.meta.unsupported or false);
  find =
    names:
    let
      package = if set == null then null else lookUp set names;
    in
    if package != null && isReal package then package else null;

  allowed =
    package:
    if (package.meta.unfree or false) && !(package.meta.available or true) then
      util.fail ''
        ${package.name} has an unfree licence, which this `pkgs` refuses. Import nixpkgs with
        `config.allowUnfree = true`, or pass `nixpkgs` instead of `pkgs` to allow CUDA alone.''
    else
      package;

  # Headers are in `include` or, where a package has no such output, in `dev`.
  outputs =
    more: package:
    map (output: (allowed package).${output}) (
      builtins.filter (output: builtins.elem output package.outputs or [ "out" ]) (
        [
          "lib"
          "include"
          "dev"
          "bin"
          "stubs"
          "out"
        ]
        ++ more
      )
    );
  # All static libraries together take gigabytes, which CUDA_HOME would keep alive. So it gets only
  # those that nixpkgs hands to every build: the runtime's, which nvcc links by default.
  toolkitOutputs = package: util.unique (outputs (package.propagatedBuildOutputs or [ ]) package);

  major = version: builtins.head (builtins.splitVersion version);

  judge =
    rule: package:
    let
      # A source build's version ends in "-1", and a redistributable's may have one part more.
      theirs = builtins.head (util.splitString "-" package.version);
      same = util.hasPrefix "${rule.version}." "${theirs}.";
      wheel = reason: {
        supplier = "wheel";
        inherit reason;
      };
      system = reason: {
        supplier = "system";
        inputs = outputs [ "static" ] package;
        inherit reason;
      };
      refuse =
        why: util.fail "libraries.${rule.name} = \"system\" cannot work: ${why}. Set it to \"auto\".";
      forced = system "set by libraries.${rule.name}";
    in
    if rule.rule == "forced" then
      if package == null then
        refuse "nixpkgs has no ${toString rule.attrs} for CUDA ${plan.cuda}"
      else if major theirs != major rule.version then
        refuse "nixpkgs has ${theirs}, with other sonames than the wheel's ${rule.version}"
      else if util.atLeast theirs rule.version then
        forced
      else
        util.warn "nixpkgs' ${rule.name} ${theirs} is older than the wheel's ${rule.version}" forced
    else if package == null then
      wheel "nixpkgs has no ${builtins.head rule.attrs} for CUDA ${plan.cuda}"
    else if release != plan.cuda then
      wheel "nixpkgs' toolkit is CUDA ${release}, not ${plan.cuda}"
    else if rule.rule == "same" && !same then
      wheel "nixpkgs has ${theirs}, not the wheel's very version ${rule.version}"
    else if major theirs != major rule.version then
      wheel "nixpkgs has ${theirs}, with other sonames than the wheel's ${rule.version}"
    else if !util.atLeast theirs rule.version then
      wheel "nixpkgs has ${theirs}, older than the wheel's ${rule.version}"
    else
      system "nixpkgs has ${theirs} of CUDA ${release}, no older than the wheel's ${rule.version}";

  parts = builtins.concatMap toolkitOutputs (builtins.filter (p: p != null) (map find plan.toolkit));
in
{
  stdenv = if plan.cuda == null || set == null then pkgs.stdenv else set.backendStdenv;
  component = rule: judge rule (find rule.attrs);
  package = names: if find names == null then null else allowed (find names);
  toolkitParts =
    if plan.cuda == null then
      null
    else if set == null then
      util.warn "nixpkgs has no CUDA ${builtins.head wanted}, so there is no CUDA_HOME" null
    else if release != plan.cuda then
      util.warn "CUDA_HOME is ${release}, the nearest to ${plan.cuda} that nixpkgs has" parts
    else
      parts;
}

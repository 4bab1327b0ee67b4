# Finds a shell or an environment of ours among a flake's outputs, whatever the flake calls it.
# `nix eval --apply` gets this file alone, so it uses nothing of the library.
_lib:
{
  wanted, # This has the `kind`, `project` and `environment` of an origin.
  overlay, # The shell that was entered had this one. An empty list stands for any.
  onlyByName,
  attribute,
}:
outputs:
let
  inherit (builtins) filter length;

  # Ours may be the output, a part of it, or one of its `inputsFrom`.
  isWanted = part: part ? origin.kind && removeAttrs part.origin [ "overlay" ] == wanted;
  partsOf =
    output:
    [
      output
      output.environment or null
      output.profile or null
    ]
    ++ (if wanted.kind == "shell" then output.nativeBuildInputs or [ ] else [ ]);
  firstWanted =
    parts:
    if parts == [ ] then
      null
    else if isWanted (builtins.head parts) then
      builtins.head parts
    else
      firstWanted (builtins.tail parts);

  agreeing =
    a: b:
    if a != [ ] && b != [ ] && builtins.head a == builtins.head b then
      1 + agreeing (builtins.tail a) (builtins.tail b)
    else
      0;

  usual = filter (name: outputs ? ${name}) [
    wanted.environment
    "default"
  ];
  others = if onlyByName then [ ] else builtins.attrNames (removeAttrs outputs usual);
  # An error in an output of the usual names is likely the user's own override, and must be shown.
  candidate =
    name:
    let
      part = firstWanted (partsOf outputs.${name});
    in
    if builtins.elem name usual || (builtins.tryEval part).success then part else null;

  better =
    best: name:
    let
      part = candidate name;
      rank = agreeing overlay part.origin.overlay;
    in
    if best != null && best.rank == length overlay || part == null then
      best
    else if best != null && best.rank >= rank then
      best
    else
      {
        inherit rank;
        value = builtins.foldl' (set: key: set.${key}) part attribute;
      };
in
builtins.foldl' better null (usual ++ others)

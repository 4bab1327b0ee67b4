# Cuts an environment into an image's layers. A layer's derivation names only what it holds and
# the system below it, so a bump packs only its package's layer and the environment's again.
lib:
{
  plan,
  system,
  environment,
  mkLayer,
  base,
  projectFiles,
  warmCaches,
  assets,
  overridden,
  ...
}@context:
let
  inherit (builtins) filter length partition;
  inherit (lib.util) optionals;
  inherit (environment) parts;

  # Docker allows 127, and users may want to add some.
  limit = 100;
  buckets = 24;
  # A layer with `mostBlobs` is split into at most so many. builders/image/split.py has the size.
  blobsOfModels = 48;
  blobsOfOthers = 6;

  entryOf = id: plan.packages.${id};
  pathsOf = map (id: parts.packages.${id});
  trim = lib.imageTrim context;
  whole = label: closure: { inherit label closure; };

  byOrigin = partition (id: entryOf id ? directory || entryOf id ? local) (
    builtins.attrNames parts.packages
  );
  bySupplier = partition environment.isReplaced byOrigin.wrong;
  locked = bySupplier.wrong;

  # Only a build can see a closure, so each of these leaves out what the ones before it hold.
  closures = [
    (whole "python" [ system.basics.python ] // trim.ofPython)
    (base // { label = "base"; })
  ]
  ++ map (id: whole id (pathsOf [ id ]) // trim.ofLibraries) bySupplier.right
  ++ [
    (
      whole "compilers" (filter (tool: tool == system.compilers) environment.toolchain)
      // trim.ofCompilers
    )
    (
      whole "toolkit" (filter (tool: tool != system.compilers) environment.toolchain) // trim.ofLibraries
    )
    (whole "libraries" parts.libraries)
    (whole "programs" parts.programs)
  ];
  stack = earlier: layer: earlier ++ [ (mkLayer (layer // { inherit earlier; })) ];
  ofSystem = builtins.foldl' stack [ ] (filter (layer: layer.closure != [ ]) closures);

  ofOwnParts = map mkLayer (
    filter (layer: layer.paths != [ ]) [
      {
        label = "kernels";
        paths = parts.kernels;
      }
      {
        label = "python-for-venvs";
        paths = [ parts.venvBase ];
      }
    ]
  );

  # One blob for each large file and one for the others. This size is `LARGE` of split.py.
  wantedBy = files: 1 + length (filter (file: file.size >= 32 * 1024 * 1024) files);
  wantedByAll = sum (map wantedBy (builtins.attrValues assets.modelFiles));
  sum = builtins.foldl' builtins.add 0;
  # These name only their own files, so neither a bump nor an edit packs one again.
  ofModel = name: files: {
    label = "model ${name}";
    paths = map (file: file.path) files;
    mostBlobs = max 1 (wantedBy files * blobsOfModels / max blobsOfModels wantedByAll);
  };
  assetLayers =
    builtins.attrValues (builtins.mapAttrs ofModel assets.modelFiles)
    ++ optionals (assets.dataFiles != [ ]) [
      {
        label = "data";
        paths = assets.dataFiles;
        mostBlobs = min blobsOfOthers (length assets.dataFiles);
      }
    ];
  ofAssets = map mkLayer assetLayers;
  blobsOfAssets = sum (map (layer: layer.mostBlobs) assetLayers);

  room = max buckets (limit - length ofSystem - length ofOwnParts - blobsOfAssets - 3);
  megabytes = id: (entryOf id).megabytes or 0;
  bySize = builtins.sort (a: b: megabytes a > megabytes b) locked;
  take = count: list: builtins.genList (builtins.elemAt list) (min count (length list));
  min = a: b: if a < b then a else b;
  max = a: b: if a < b then b else a;
  alone =
    if length locked <= room then
      bySize
    else
      take (room - buckets) (filter (id: megabytes id > 0) bySize);

  # The others share a layer by the hash of their name, so a new one moves no other.
  bucketOf =
    id:
    let
      digits = builtins.substring 0 6 (builtins.hashString "sha256" id);
      number = (builtins.fromTOML "value = 0x${digits}").value;
    in
    toString (number - number / buckets * buckets);
  shared = builtins.groupBy bucketOf (filter (id: !builtins.elem id alone) locked);

  holding =
    label: ids:
    mkLayer (
      trim.ofPackages ids
      // {
        inherit label;
        paths = pathsOf ids;
      }
    );
  ofPackages =
    map (id: holding id [ id ]) alone
    ++ builtins.attrValues (builtins.mapAttrs (number: holding "packages-${number}") shared)
    ++ ofOwnParts;

  # What an overlay brings would otherwise be packed again with each edit of the project's code.
  ofOverlay = optionals (overridden != [ ]) [
    (mkLayer {
      label = "overlay";
      closure = parts.added ++ pathsOf (filter (id: builtins.elem id overridden) locked);
      earlier = ofSystem ++ ofAssets ++ ofPackages;
      mostBlobs = blobsOfOthers;
    })
  ];
  belowTheCode = ofSystem ++ ofAssets ++ ofPackages ++ ofOverlay;

  warm = mkLayer {
    label = "warm";
    copies = warmCaches;
  };
  project = mkLayer {
    label = "project";
    paths = pathsOf byOrigin.right;
    copies = projectFiles;
  };
  rest = mkLayer {
    label = "environment";
    closure = [ environment ];
    earlier = belowTheCode ++ [ project ];
    mostBlobs = blobsOfOthers;
  };
in
belowTheCode
++ optionals (warmCaches != { }) [ warm ]
++ [
  rest
  project
]

# The project's name, version and `meta`, for the outputs that people install.
lib:
{
  name,
  plan,
  checkout,
  inputs,
  ...
}:
let
  inherit (builtins) isString;
  inherit (lib) util;

  # These texts change no build, so they are read here, and an edit of one makes no plan stale.
  path = util.optionalString (plan ? project) "${plan.project}/" + "pyproject.toml";
  file = checkout.root + "/${path}";
  canBeParsed = inputs."project:${path}" or null != null && builtins.pathExists file;
  project = util.optionalAttrs canBeParsed (lib.freshness.readToml file).project or { };

  urls = project.urls or { };
  urlsLike =
    pattern: builtins.filter (key: builtins.match pattern key != null) (builtins.attrNames urls);
  repositories = urlsLike "[Rr]epository|[Ss]ource.*";
  homepages = urlsLike "[Hh]ome.?[Pp]age" ++ repositories;

  classified = builtins.concatLists (
    builtins.filter builtins.isList (
      map (builtins.match "License.* :: (.*)") project.classifiers or [ ]
    )
  );
  license =
    project.license or (util.optionalAttrs (classified != [ ]) { text = builtins.head classified; });
  licenseOf = text: {
    shortName = text;
    fullName = text;
  };

  pname = plan.pname or name;
  version = util.optionalString (plan ? version) "-${plan.version}";
  environment = util.optionalString (name != "default" && name != pname) "-${name}";
in
{
  attrsFor =
    suffix:
    {
      inherit pname;
      name = util.storeName (pname + version + environment + suffix);
    }
    // builtins.intersectAttrs { version = null; } plan;

  repository = if repositories == [ ] then null else urls.${builtins.head repositories};

  meta =
    util.optionalAttrs (isString (project.description or null)) { inherit (project) description; }
    // util.optionalAttrs (homepages != [ ]) { homepage = urls.${builtins.head homepages}; }
    // util.optionalAttrs (license ? text) { license = licenseOf license.text; }
    // util.optionalAttrs (isString license) {
      license = licenseOf license // {
        spdxId = license;
      };
    };
}

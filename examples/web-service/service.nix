# A NixOS module for the service. It takes the flake whose default package is the environment.
flake:
{
  config,
  lib,
  pkgs,
  ...
}:
let
  cfg = config.services.greeter;
  inherit (flake.packages.${pkgs.stdenv.hostPlatform.system}.default) application;
in
{
  options.services.greeter = {
    enable = lib.mkEnableOption "the greeter";
    port = lib.mkOption {
      type = lib.types.port;
      default = 8000;
    };
  };

  config = lib.mkIf cfg.enable {
    systemd.services.greeter = {
      inherit (application.meta) description;
      wantedBy = [ "multi-user.target" ];
      # Libraries that compile or cache at run time write below this.
      environment.XDG_CACHE_HOME = "%C/greeter";
      serviceConfig = {
        ExecStart = "${lib.getExe application} --port=${toString cfg.port}";
        DynamicUser = true;
        CacheDirectory = "greeter";
      };
    };
  };
}

# A dev shell around an environment: its programs, the compilers, and a uv that does no harm.
{
  name,
  system,
  environment,
  uv,
  hasEditables,
  changed, # This is the file whose change made the plan stale, or null.
}:
let
  inherit (import ./util.nix) readProgram storeProgram;

  guardedUv = system.mkStep "environment.program.write" {
    name = "uv-guard";
    program = "uv";
    text = ''
      #!${system.shell}
      real_uv=${uv}/bin/uv
      environment=${environment}
      ${readProgram ./runtime "uv-guard.sh"}
    '';
  };
  programs = [
    guardedUv
    environment
  ]
  ++ environment.toolchain;
  enter = "${system.python} -I -S ${storeProgram ./runtime "enter_shell.py"}";
  arguments = [
    name
    (toString hasEditables)
    (toString changed)
  ];
  quote = text: "'${builtins.replaceStrings [ "'" ] [ "'\\''" ] text}'";
in
system.mkShell {
  name = "${name}-shell";
  env = environment.shellVariables // {
    UV_NO_SYNC = "1";
    UV_PYTHON = system.python;
    UV_PYTHON_DOWNLOADS = "never";
  };
  shellHook = ''
    export PATH=${builtins.concatStringsSep ":" (map (p: "${p}/bin") programs)}:$PATH
    GEN2NIX_PROJECT_ROOT=$(${enter} ${toString (map quote arguments)})
    export GEN2NIX_PROJECT_ROOT
  '';
  passthru = { inherit environment; };
}

# uv in a dev shell. `uv run` uses the environment that Nix built, and no command writes to it.
# The build puts $real_uv and $environment before this text.
skip=
for word in "$@"; do
  if [ -n "$skip" ]; then
    skip=
    continue
  fi
  case $word in
    --directory | --project | --cache-dir | --color | --config-file) skip=1 ;;
    -*) ;;
    run)
      export UV_PROJECT_ENVIRONMENT=$environment UV_NO_SYNC=1
      unset UV_PYTHON VIRTUAL_ENV
      break
      ;;
    *) break ;;
  esac
done
exec "$real_uv" "$@"

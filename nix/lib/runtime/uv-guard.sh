# uv in a dev shell. `uv run` uses the environment that Nix built, and no command writes to it.
# The build puts $real_uv and $environment before this text.
before=()
previous=
for word in "$@"; do
  # Only uv knows which of its options take a value, so its help says whether this is the command.
  if [[ $word == run && $(NO_COLOR=1 "$real_uv" "${before[@]}" run --help 2>&1) == *"Usage: uv run "* ]]; then
    export UV_PROJECT_ENVIRONMENT=$environment UV_NO_SYNC=1
    unset UV_PYTHON VIRTUAL_ENV
    break
  fi
  # A word that is neither an option nor just after one is another command, or an argument of one.
  if [[ $word == -- || ($word != -* && $previous != -*) ]]; then break; fi
  before+=("$word")
  previous=$word
done
exec "$real_uv" "$@"

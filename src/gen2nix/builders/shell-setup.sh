# Does for the pinned system's dev shell what stdenv's setup does for nixpkgs': it makes the inputs
# usable, and has the function through which `nix-shell` runs the shell's hook.
runHook() { eval "${!1-}"; }

# Prints the inputs and all that they propagate, since nixpkgs splits a package into outputs.
withPropagated() {
  local pending=("$@") seen=" " input list
  while [ ${#pending[@]} -gt 0 ]; do
    input=${pending[0]} pending=("${pending[@]:1}")
    [[ $seen != *" $input "* ]] || continue
    seen+="$input "
    for list in "$input"/nix-support/propagated-{,native-}build-inputs; do
      if [ -f "$list" ]; then pending+=($(<"$list")); fi
    done
  done
  echo "$seen"
}

# addDirectories VARIABLE SUBDIRECTORY INPUT...
addDirectories() {
  local input
  for input in "${@:3}"; do
    if [ -d "$input/$2" ]; then export "$1=${!1:+${!1}:}$input/$2"; fi
  done
}

libraries=$(withPropagated $buildInputs)
PATH=
addDirectories PATH bin $(withPropagated $nativeBuildInputs) $libraries
export PATH=${PATH:-/path-not-set}
addDirectories CPATH include $libraries
addDirectories LIBRARY_PATH lib $libraries
addDirectories PKG_CONFIG_PATH lib/pkgconfig $libraries
addDirectories PKG_CONFIG_PATH share/pkgconfig $libraries
if [ -n "$buildInputs" ] && [ -n "${LIBRARY_PATH-}" ]; then
  export LDFLAGS="${LDFLAGS:+$LDFLAGS }-Wl,-rpath,$LIBRARY_PATH"
fi
unset libraries
unset -f addDirectories withPropagated

# Functions with which the mock lays a package out as nixpkgs does. A package is put into $out
# whole, and `splitOutputs` then takes it apart.

# setRunpath DIRECTORIES FILE... The pinned loader has to be told glibc's directory, unlike nixpkgs' own.
setRunpath() {
  local directories=$1 file
  shift
  for file in "$@"; do
    chmod u+w "$file"
    patchelf --remove-rpath "$file"
    patchelf --set-rpath "$directories:$libcDirectory" "$file"
  done
}

# copyLibraries LAYER NAME... What they link in turn stays in the layers, behind their DT_RUNPATH.
copyLibraries() {
  local layer=$1 name
  shift
  for name in "$@"; do cp -L "$layer/lib/$name".so.* "$out/lib"; done
  setRunpath "$layer/lib:$runtimeDirectory" "$out"/lib/*
}

# linkInto DIRECTORY PATH...
linkInto() {
  local directory=$1
  shift
  mkdir -p "$directory"
  [ $# = 0 ] || cp -rsL --no-preserve=mode "$@" "$directory"
}

# compileLibrary SONAME CODE FLAG...
compileLibrary() {
  cc -xc - -shared -fPIC -Wl,-soname,"$1" -o "$out/lib/$1" "${@:3}" <<<"$2"
  ln -s "$1" "$out/lib/${1%%.so*}.so"
}

moveToOutput() {
  local output=$1 path
  shift
  [ "$output" != "$out" ] || return 0
  for path in "$@"; do
    [ -e "$path" ] || continue
    mkdir -p "$(dirname "$output${path#"$out"}")"
    mv "$path" "$output${path#"$out"}"
  done
}

splitOutputs() {
  local output
  for output in "${outputs[@]}"; do mkdir -p "$output"; done
  moveToOutput "${bin-$out}" "$out/bin"
  moveToOutput "${include-${dev-$out}}" "$out/include"
  moveToOutput "${dev-$out}" "$out"/{lib,share}/pkgconfig
  moveToOutput "${static-$out}" "$out"/lib/*.a
  moveToOutput "${stubs-$out}" "$out/lib/stubs"
  moveToOutput "${lib-$out}" "$out/lib"
  mkdir -p "${dev-$out}/nix-support"
  echo "${propagatedBuildInputs[@]}" ${dev+${bin-} ${include-} ${lib-$out}} \
    >"${dev-$out}/nix-support/propagated-build-inputs"
}

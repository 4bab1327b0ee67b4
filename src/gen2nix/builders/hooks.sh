# Runs a package's steps on the pinned system with an override's hooks between them. As under
# stdenv, all share one shell, so a variable that one hook exports reaches the build.
set -e -o pipefail
shopt -s nullglob

fail() {
  echo "error: $*" >&2
  exit 1
}
hook=
trap '[ $? = 0 ] || [ -z "$hook" ] || fail "the $hook of the override failed"' EXIT

runHook() {
  hook=$1
  eval "${!1-}"
  hook=
}

patchPhase() {
  local file
  runHook prePatch
  for file in ${patches-}; do
    echo "applying $file"
    patch --batch --forward ${patchFlags:--p1 --no-backup-if-mismatch} <"$file" ||
      fail "${file#*-} does not apply. A wheel's paths start from site-packages, a source's from its top."
  done
  runHook postPatch
}

# substituteInPlace FILE... [--replace-fail|--replace-warn|--replace-quiet|--replace OLD NEW]...
substituteInPlace() {
  local files=() file text
  while [[ $# -gt 0 && $1 != --* ]]; do files+=("$1") && shift; done
  [ ${#files[@]} -gt 0 ] || fail "substituteInPlace got no file"
  for file in "${files[@]}"; do
    [ -f "$file" ] || fail "substituteInPlace: there is no $file"
    if IFS= read -r -d '' text <"$file"; then fail "substituteInPlace: $file is not text"; fi
    replaceInText "$@"
    printf %s "$text" >"$file"
  done
}

replaceInText() {
  while [ $# -gt 0 ]; do
    [[ $1 =~ ^--replace(-fail|-warn|-quiet)?$ && $# -ge 3 ]] ||
      fail "the pinned system's substituteInPlace does not take $1 here. Set system = \"nixpkgs\"."
    if [[ $text == *"$2"* ]]; then
      text=${text//"$2"/"$3"}
    elif [ "$1" = --replace-fail ]; then
      fail "substituteInPlace: $file does not hold '$2'"
    elif [ "$1" != --replace-quiet ]; then
      echo "warning: substituteInPlace: $file does not hold '$2'" >&2
    fi
    shift 3
  done
}

source "$gen2nixScriptPath"

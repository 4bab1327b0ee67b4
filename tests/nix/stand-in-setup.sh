# The part of stdenv's contract that our derivations rely on: hooks, phases and structured attributes.
set -eu -o pipefail
if [ -e .attrs.sh ]; then
  source .attrs.sh
  export out=${outputs[out]}
  for name in "${!env[@]}"; do export "$name=${env[$name]}"; done
fi
export PATH=$initialPath

postFixupHooks=()
runHook() {
  local -n registered=${1}Hooks
  local hook
  eval "${!1-}"
  for hook in ${registered+"${registered[@]}"}; do "$hook"; done
}

runHook preHook
for input in ${nativeBuildInputs+"${nativeBuildInputs[@]}"}; do
  if [ -e "$input/nix-support/setup-hook" ]; then source "$input/nix-support/setup-hook"; fi
done

if [ -n "${buildCommand-}" ]; then
  eval "$buildCommand"
  exit
fi
if [ -z "${dontUnpack-}" ]; then
  eval "$unpackPhase"
  cd "$sourceRoot"
  runHook postPatch
fi
[ -n "${dontBuild-}" ] || eval "$buildPhase"
eval "$installPhase"
eval "$fixupPhase"

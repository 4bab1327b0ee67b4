# The part of stdenv's contract that our derivations rely on: hooks, phases, structured attributes,
# several outputs, and inputs that bring others with them.
set -eu -o pipefail
shopt -s nullglob
if [ -z "${IN_NIX_SHELL-}" ] && [ -e .attrs.sh ]; then
  source .attrs.sh
  for output in "${!outputs[@]}"; do export "$output=${outputs[$output]}"; done
  for variable in "${!env[@]}"; do export "$variable=${env[$variable]}"; done
fi
export PATH=$initialPath NIX_ENFORCE_PURITY=1

postFixupHooks=()
runHook() {
  local -n registered=${1}Hooks
  local hook
  eval "${!1-}"
  for hook in ${registered+"${registered[@]}"}; do "$hook"; done
}

hostInputs=()
findInputs() {
  local input
  for input in "$@"; do
    [[ -n $input && " ${hostInputs[*]} " != *" $input "* ]] || continue
    hostInputs+=("$input")
    if [ -e "$input/nix-support/propagated-build-inputs" ]; then
      findInputs $(<"$input/nix-support/propagated-build-inputs")
    fi
  done
}

runHook preHook
findInputs ${nativeBuildInputs+${nativeBuildInputs[@]}}
nativeInputs=("${hostInputs[@]}")
hostInputs=()
findInputs ${buildInputs+${buildInputs[@]}}
for input in "${nativeInputs[@]}"; do
  if [ -d "$input/bin" ]; then PATH=$input/bin:$PATH; fi
  if [ -e "$input/nix-support/setup-hook" ]; then source "$input/nix-support/setup-hook"; fi
done

patchPhase() {
  local file
  runHook prePatch
  for file in "${patches[@]}"; do patch "${patchFlags[@]}" <"$file"; done
  runHook postPatch
}

genericBuild() {
  if [ -n "${buildCommand-}" ]; then
    eval "$buildCommand"
    return
  fi
  if [ -z "${dontUnpack-}" ]; then
    eval "$unpackPhase"
    cd "$sourceRoot"
  fi
  [ -n "${dontPatch-}" ] || patchPhase
  [ -n "${dontConfigure-}" ] || eval "$configurePhase"
  [ -n "${dontBuild-}" ] || eval "$buildPhase"
  eval "$installPhase"
  eval "$fixupPhase"
}

# A dev shell sources this file too, and is not to end at the first failure.
set +u
if [ -n "${IN_NIX_SHELL-}" ]; then set +e +o pipefail; fi

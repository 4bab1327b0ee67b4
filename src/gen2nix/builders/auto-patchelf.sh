# Hands autoPatchelfHook the files that need a change, and only those: never cubins, static
# programs or optional plug-ins. The hook's own pass over the whole output is turned off.

# patchGroup DIRECTORIES ORIGINS FILE...
patchGroup() (
  local directories origins
  IFS=: read -ra directories <<<"$1"
  IFS=: read -ra origins <<<"$2"
  shift 2
  # The plan's suppliers come before whatever else the inputs hold under the same name.
  autoPatchelfLibs=("${directories[@]}" "${autoPatchelfLibs[@]}")
  appendRunpaths=("${origins[@]}" "${appendRunpaths[@]}")
  # The audit that follows reports what is missing, in the same words with both providers.
  autoPatchelfIgnoreMissingDeps=("*")
  autoPatchelf --no-recurse -- "$@"
)

if [ -z "${dontAutoPatchelf-}" ]; then
  step install.binaries.write_hook_calls
  source "$NIX_BUILD_TOP/hook-calls.sh"
  # Changes a file only where the hook's order of directories would load another library than planned.
  step install.binaries.patch
fi
dontAutoPatchelf=1

# Behaves as nixpkgs' compiler wrapper does where that matters to us: what it links gets a
# DT_RUNPATH, and in a build it drops directories outside the store and the temporary ones.
arguments=()
for argument in "$@"; do
  if [[ ${NIX_ENFORCE_PURITY-} == 1 && $argument == -[IL]/* ]]; then
    case ${argument:2} in
      "$NIX_STORE"* | "$NIX_BUILD_TOP"* | "$TMPDIR"* | /tmp*) ;;
      *) continue ;;
    esac
  fi
  arguments+=("$argument")
done
exec "$compilers/bin/${0##*/}" -Wl,--enable-new-dtags "${arguments[@]}" ${NIX_CFLAGS_COMPILE-}

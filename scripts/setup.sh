# The other scripts source this one, which installs what is missing, and says so first.
# `needed` may name more Debian packages, as PROGRAM:PACKAGE or /PATH:PACKAGE; `extras` those of gen2nix.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }
has() { [[ $1 == /* && -e $1 ]] || command -v "$1" >/dev/null; }

packages=()
for pair in nix:nix-bin git:git update-ca-certificates:ca-certificates ${needed-}; do
  PATH=$PATH:/usr/sbin has "${pair%:*}" || packages+=("${pair#*:}")
done
python3 -c 'import ensurepip' 2>/dev/null || packages+=(python3-venv)
installs_nix=
has nix || installs_nix=1
if [ -n "$installs_nix" ] && [ "$(id -u)" != 0 ]; then packages+=(nix-setup-systemd); fi

echo "This installs, where they are missing:"
echo "  - with apt: ${packages[*]:-nothing}"
[ -z "$installs_nix" ] || echo "    and turns on flakes and the sandbox in that new Nix's /etc/nix/nix.conf"
echo "  - into .venv: gen2nix, uv and their Python packages"
echo "  - into /nix/store: about 20 GB, of which 6 GB are downloads"

if [ ${#packages[@]} -gt 0 ]; then
  has apt-get || { echo "There is no apt here: install ${packages[*]} and run this again." >&2 && exit 2; }
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${packages[@]}"
fi

settings=("extra-experimental-features = nix-command flakes")
if [ "$(id -u)" = 0 ] && ! getent group nixbld >/dev/null; then settings+=("build-users-group ="); fi
if [ -n "$installs_nix" ]; then
  as_root mkdir -p /etc/nix
  printf '%s\n' "${settings[@]}" "sandbox = true" | as_root tee -a /etc/nix/nix.conf >/dev/null
  if [ "$(id -u)" != 0 ]; then
    as_root systemctl restart nix-daemon.socket nix-daemon.service
    as_root adduser "$(id -un)" nix-users
    echo "You are now in the group nix-users; other shells see that after your next login."
    exec sg nix-users "$(printf '%q ' bash "scripts/$(basename "$0")" "$@")"
  fi
fi

[ -x .venv/bin/pip ] || python3 -m venv .venv
# Unlike the flag, these variables also reach the build backend that pip installs for gen2nix.
[ -n "${VENV_IS_READY-}" ] ||
  PIP_CONSTRAINT=scripts/constraints.txt PIP_BUILD_CONSTRAINT=scripts/constraints.txt \
    .venv/bin/pip install --quiet --editable ".${extras-}"
# pip compiles no editable, and under PYTHONDONTWRITEBYTECODE each start would take twice as long.
.venv/bin/python -m compileall -q src
export PATH=$PWD/.venv/bin:$PATH UV_SYSTEM_CERTS=1

# For this script's own processes: a Nix that was here before keeps its settings.
NIX_CONFIG=$(printf '%s\n' "${NIX_CONFIG-}" "${settings[@]}" "max-jobs = auto")$'\n'
export NIX_CONFIG

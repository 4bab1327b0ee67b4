"""Arm under qemu, with a binfmt_misc of its own, so that nothing of the host changes."""

import os

from support.project import Project

ARM = "aarch64-linux"

# As root, Nix would have to drop its groups for the sandbox, which such a namespace forbids.
_REGISTER = """
mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
cat /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
exec unshare --map-user=1000 --map-group=1000 "$@"
"""


def emulating(*settings):
    """Returns the start of a command in which Arm's programs run, and Nix has these settings."""
    config = os.environ["NIX_CONFIG"] + "".join(f"{setting}\n" for setting in settings)
    unshare = ["unshare", "--map-root-user", "--mount", "sh", "-ec", _REGISTER, "sh"]
    return [*unshare, "env", f"NIX_CONFIG={config}"]


def with_emulation(directory):
    """Returns a project on this host, whose Nix can build for Arm too."""
    return Project(directory, emulating(f"extra-platforms = {ARM}"))


def on_arm(directory):
    """Returns a project whose Nix takes this host for an Arm machine."""
    return Project(directory, emulating(f"system = {ARM}", "extra-platforms = x86_64-linux"))

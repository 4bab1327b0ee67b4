"""An image as a container runtime sees it: unpacked by umoci, and run in an empty box."""

import json
import os
import shutil

from support.project import REPOSITORY, closure, run, store_name


def server_settings():
    """Returns the settings with which docs/deploy.md ships a server."""
    page = (REPOSITORY / "docs/deploy.md").read_text()
    return page.partition("[tool.gen2nix.envs.server]\n")[2].partition("```")[0]


def reference(image):
    """Returns the layout's directory with the tag of its image."""
    (entry,) = json.loads((image / "index.json").read_text())["manifests"]
    return f"{image}:{entry['annotations']['org.opencontainers.image.ref.name']}"


def manifest(image):
    return json.loads(run(["skopeo", "inspect", "--raw", f"oci:{reference(image)}"]).stdout)


def config(image):
    return json.loads(run(["skopeo", "inspect", "--config", f"oci:{reference(image)}"]).stdout)


def layers(image):
    """Returns the digest and the size of each layer, by its label and from the bottom."""
    labels = [step["created_by"] for step in config(image)["history"]]
    blobs = [(layer["digest"], layer["size"]) for layer in manifest(image)["layers"]]
    return dict(zip(labels, blobs, strict=True))


def packed_again(before, after):
    """Returns the labels of the layers whose derivations differ."""
    labels = set()
    for path in set(closure(after)) - set(closure(before)):
        name = store_name(path)
        if name.startswith("layer-"):
            labels.add(name.removeprefix("layer-"))
    return labels


def setenv_flags(variables):
    """Returns bubblewrap's flags for environment variables."""
    flags = []
    for name, value in variables.items():
        flags += ["--setenv", name, value]
    return flags


class Box:
    """A container with the image's files, read-only, and an empty /tmp and home directory."""

    def __init__(self, image, directory):
        rootless = [] if os.getuid() == 0 else ["--rootless"]
        run(["umoci", "unpack", *rootless, "--image", reference(image), directory])
        self.root = directory / "rootfs"
        self.config = config(image)["config"]
        self.variables = dict(assignment.split("=", 1) for assignment in self.config["Env"])
        self.entry = self.config.get("Entrypoint") or self.config["Cmd"]
        for name in ("dev", "proc"):
            (self.root / name).mkdir()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        """Many unpacked images would fill the disk."""
        shutil.rmtree(self.root)

    def command(self, *words, more=()):
        """Returns a command that runs the words inside, as a user whom the image does not know."""
        command = ["bwrap", "--unshare-all", "--share-net", "--die-with-parent", "--clearenv"]
        command += ["--uid", "4242", "--gid", "4242", "--ro-bind", self.root, "/"]
        command += ["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
        command += ["--tmpfs", self.variables["HOME"], "--chdir", self.config["WorkingDir"]]
        return [*command, *setenv_flags(self.variables), *more, *words]

    def python(self, code, more=()):
        return run(self.command("python", "-c", code, more=more)).stdout.strip()

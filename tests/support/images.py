"""An image as a container runtime sees it: unpacked by umoci, and run in an empty box."""

import json
import os

from support.project import run


def manifest(image):
    return json.loads(run(["skopeo", "inspect", "--raw", f"oci:{image}:latest"]).stdout)


def config(image):
    return json.loads(run(["skopeo", "inspect", "--config", f"oci:{image}:latest"]).stdout)


def layers(image):
    """Returns the digest and the size of each layer, by its label and from the bottom."""
    labels = [it["created_by"] for it in config(image)["history"]]
    blobs = [(it["digest"], it["size"]) for it in manifest(image)["layers"]]
    return dict(zip(labels, blobs, strict=True))


class Box:
    """It has the image's files, read-only, and empty directories for /tmp and the home directory."""

    def __init__(self, image, directory):
        rootless = ["--rootless"] * (os.getuid() > 0)
        run(["umoci", "unpack", *rootless, "--image", f"{image}:latest", directory])
        self.root, self.config = directory / "rootfs", config(image)["config"]
        self.variables = dict(it.split("=", 1) for it in self.config["Env"])
        self.entry = self.config.get("Entrypoint") or self.config["Cmd"]
        for name in ("dev", "proc"):
            (self.root / name).mkdir()

    def command(self, *words, more=()):
        """The user is one that the image does not know."""
        command = ["bwrap", "--unshare-all", "--share-net", "--die-with-parent", "--clearenv"]
        command += ["--uid", "4242", "--gid", "4242", "--ro-bind", self.root, "/"]
        command += ["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
        command += ["--tmpfs", self.variables["HOME"], "--chdir", self.config["WorkingDir"]]
        command += [word for item in self.variables.items() for word in ("--setenv", *item)]
        return [*command, *more, *words]

    def python(self, code, more=()):
        return run(self.command("python", "-c", code, more=more)).stdout.strip()

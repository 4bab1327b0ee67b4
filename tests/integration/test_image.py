"""`nix build .#NAME.image`, judged by umoci and skopeo."""

import os
import shutil

import pytest
from support import images
from support.images import Box, packed_again
from support.project import REPOSITORY, UNSHARE, run
from support.service import ask
from support.wheels import compile_c, library, loader, wheel

IMAGE = ".#default.image"
SURROUNDINGS = """
import getpass, locale, mimetypes, os, platform, socket, ssl, subprocess, sys, tempfile, time, zoneinfo
assert not os.access("/", os.W_OK) and not os.path.exists("/nix/var")
for directory in (tempfile.gettempdir(), os.path.expanduser("~")):
    open(directory + "/file", "w").close()
assert ssl.create_default_context().cert_store_stats()["x509_ca"] > 50
zoneinfo.ZoneInfo("Asia/Tokyo")
assert socket.gethostbyname("localhost") == "127.0.0.1"
assert socket.getservbyname("https") == 443 and socket.getprotobyname("tcp") == 6
assert platform.freedesktop_os_release()["ID"] and locale.getencoding() == "UTF-8"
assert mimetypes.guess_type("a.woff2")[0] == "font/woff2"
subprocess.run("ps && openssl version && which tar && tar -cz /etc/group | gzip -t", shell=True, check=True, capture_output=True)
assert subprocess.check_output(["wc", "-m"], input="é".encode()) == b"1\\n"
print(os.getuid(), getpass.getuser(), flush=True)
subprocess.run("echo $GREETING $(TZ=Asia/Tokyo /usr/bin/env date +%z)", shell=True)
"""


def test_a_service_runs_in_an_empty_box_and_a_bump_changes_little(project, tmp_path):
    shutil.copytree(REPOSITORY / "examples/web-service", project.directory)
    project.git("init", "-q")
    project.git("add", "-A")
    project.gen2nix("init")
    project.set('programs = ["jq"]')
    project.gen2nix("update")
    image = project.build(IMAGE)
    box = Box(image, tmp_path / "box")
    assert ask(box.command(*box.entry), "/greet/you") == {"message": "Hello, you"}
    assert box.python(SURROUNDINGS).split() == ["4242", "app", "Hello", "+0900"]
    assert run(box.command("jq", "-n", "1 + 1")).stdout == "2\n"
    assert not any(name.startswith("NVIDIA") for name in box.variables)
    for directory in ("tmp", "home/app"):
        assert (box.root / directory).stat().st_mode & 0o7777 == 0o1777

    # skopeo checks every digest as it copies, and reads the file that `docker load` reads.
    run(["tar", "-chf", tmp_path / "image.tar", "-C", image, "."])
    name = f"docker-archive:{tmp_path}/image.tar:localhost/greeter:latest"
    run(["skopeo", "--insecure-policy", "copy", name, f"dir:{tmp_path}/copy"])

    project.uv("lock", "--upgrade-package", "idna==3.18")
    project.gen2nix("update", "--frozen")
    bumped = project.build(IMAGE)
    before = images.layers(image)
    after = images.layers(bumped)
    changed = {}
    for label, (digest, size) in after.items():
        old_digest, _ = before[label]
        if digest != old_digest:
            changed[label] = size
    assert changed.keys() == packed_again(image, bumped) == {"idna", "environment"}
    assert sum(changed.values()) <= 0.05 * sum(size for _, size in after.values())
    assert list(after)[-1] == "project"

    project.edit('{name}"}', '{name}!"}', "src/greeter/__init__.py")
    assert packed_again(bumped, project.build(IMAGE)) == {"environment", "project"}


@pytest.mark.small
def test_a_project_that_is_no_package_brings_its_tracked_files(project, index, tmp_path):
    odd = {'odd/it\'s $a "b" ü.txt': "text", "odd/" + "long" * 40: ""}
    index.add(wheel("odd", odd | {"odd/__init__.py": ""}))
    main = "import odd, os; print(sorted(os.listdir()), len(os.listdir(odd.__path__[0])))"
    project.write({"main.py": main, ".gitignore": "secret\n", "secret": ""})
    project.create(["odd"], index=index).set('command = ["python", "main.py"]')
    project.git("add", "-A")
    project.gen2nix("update")
    image = project.build(IMAGE)
    box = Box(image, tmp_path / "box")
    assert run(box.command(*box.entry)).stdout == "['.gitignore', 'main.py', 'pyproject.toml'] 4\n"

    layers = "(load { }).environments.default.image.layers"
    project.try_expression("build", layers, "--no-link")
    project.try_expression("build", layers, "--no-link", "--rebuild", "--cores", "1")

    project.edit('"python", "main.py"', '"pyton"')
    project.gen2nix("update")
    assert "'pyton', which is no program" in project.nix("build", IMAGE, status=1).stderr


def test_many_packages_share_layers_and_a_large_one_has_its_own(project, index):
    names = [f"p{number}" for number in range(120)]
    for name in [*names, "added"]:
        index.add(wheel(name, {f"{name}.py": ""}))
    index.add(wheel("large", {"large.txt": "x" * 2**23}))
    project.create([*names, "large"], index=index).gen2nix("update")
    listing = "map (layer: { inherit (layer) name drvPath; }) (load { }).environments.default.image.layers"
    before = project.evaluate(listing)
    assert "layer-large" in [layer["name"] for layer in before]
    assert len(before) <= 100

    project.edit('"large"', '"large", "added"')
    project.gen2nix("update")
    new_layers = [layer for layer in project.evaluate(listing) if layer not in before]
    unnumbered = [layer["name"].rstrip("0123456789") for layer in new_layers]
    assert unnumbered == ["layer-packages-", "layer-environment", "layer-project"]

    plan = project.generated / "default/x86_64-linux/plan.nix"
    text = plan.read_text().replace("megabytes = 8;", "")
    plan.write_text(text.replace('version = "1.0";', 'version = "1.0"; megabytes = 8;'))
    assert 90 < len(project.evaluate(listing)) <= 100


def test_the_driver_and_its_programs_work_where_a_runtime_mounts_them(project, index, tmp_path):
    files = {"gpu/__init__.py": loader("libk.so", "f")}
    files["gpu/libk.so"] = library("libk.so", value=7, needs=["libcuda.so.1"])
    files["gpu/libvideo.so"] = library("libvideo.so", needs=["libnvcuvid.so.1"])
    index.add(wheel("gpu", files))
    project.create(["gpu"], index=index).gen2nix("update")
    box = Box(project.build(IMAGE), tmp_path / "box")
    assert box.entry == ["python"]
    assert box.variables["NVIDIA_VISIBLE_DEVICES"] == "all"
    assert box.variables["NVIDIA_DRIVER_CAPABILITIES"] == "compute,utility,video"

    opens = 'void *dlopen(char *, int); int main(void) { return !dlopen("libnvidia-ml.so.1", 2); }'
    (box.root / "usr/bin/nvidia-smi").write_bytes(compile_c(opens, name="nvidia-smi"))
    (box.root / "usr/bin/nvidia-smi").chmod(0o755)
    # CDI keeps the host's paths, and its hook lists them only in a cache that exists.
    assert (box.root / "etc/ld.so.cache").is_file()
    usual = ("usr/lib64", "usr/lib/x86_64-linux-gnu", "usr/local/nvidia/lib64")
    for directory in (*usual, "opt/a-hosts-own/lib"):
        os.makedirs(box.root / directory, exist_ok=True)
        driver = [box.root / directory / name for name in ("libcuda.so.1", "libnvidia-ml.so.1")]
        for path in driver:
            path.write_bytes(library(path.name, "cuInit"))
        if directory in usual:
            assert box.python("import gpu; print(gpu.value)") == "7"
        (box.root / "etc/ld.so.conf.d/nvidia.conf").write_text(f"/{directory}\n")
        run([*UNSHARE, f"/sbin/ldconfig -r {box.root}"])
        assert box.python("import gpu; print(gpu.value)") == "7"
        run(box.command("nvidia-smi"))
        for path in driver:
            path.unlink()

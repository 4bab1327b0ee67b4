"""`gen2nix warm`, with mocks of the driver and of the packages that compile."""

import json
import os
import subprocess

import pytest
from support import images
from support.drivers import host_with
from support.flashinfer import flashinfer
from support.images import Box, setenv_flags
from support.project import run
from support.wheels import wheel

IMAGE = ".#default.image"
H100 = "580.65 9 0 H100"
SECRET = "a-very-secret-value"
# Like the real ones, this keeps its own path in a JSON file, and other things beside its kernels.
SERVER = r"""
import json, os, pathlib, sys, time
from flashinfer.jit.core import gen_jit_spec

def write(variable, name, content):
    path = pathlib.Path(os.environ[variable], name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path

group = pathlib.Path(os.environ["TRITON_CACHE_DIR"], "AB/__grp__add.json")
if not group.exists():
    print("triton")
    cubin = write("TRITON_CACHE_DIR", "AB/add.cubin", b"code")
    group.write_text(json.dumps([str(cubin)]))
assert pathlib.Path(*json.loads(group.read_text())).read_bytes() == b"code"
assert gen_jit_spec("shipped", []).is_aot
if not gen_jit_spec("sampling", []).is_aot:
    print("flashinfer")
    write("FLASHINFER_WORKSPACE_BASE", ".cache/flashinfer/1.0/90a/cached_ops/sampling/sampling.so", b"code")
    write("FLASHINFER_WORKSPACE_BASE", ".cache/flashinfer/1.0/90a/jit.log", b"private prompt")
    write("VLLM_CACHE_ROOT", "torch_compile_cache/0/graph.py", b"code")
    write("VLLM_CACHE_ROOT", "torch_compile_cache/0/cache_key_factors.json", b"private variables")
    write("VLLM_CACHE_ROOT", "torch_compile_cache/0/frozen", b"private \x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19")
    write("VLLM_CACHE_ROOT", "torch_compile_cache/0/key", b"private " + os.environb.get(b"API_KEY", b"hf_" + b"a" * 34))
    write("VLLM_CACHE_ROOT", "assets/model.safetensors", b"private weights")
    group.with_name("link").symlink_to(write("HOME", "token", b"private token"))
print("ready", flush=True)
if sys.argv[1:]:
    time.sleep(600)
"""
COLD = ["triton", "flashinfer", "ready"]


@pytest.fixture
def server(project, index):
    index.add(flashinfer("1.0"), wheel("triton", {}), wheel("vllm", {"server.py": SERVER}))
    index.add(wheel("other", {}), wheel("other", {}, version="2.0"))
    project.create(["flashinfer-python", "triton", "vllm", "other==1.0"], index=index)
    project.set('jit = false\ncommand = ["python", "-m", "server"]')
    project.gen2nix("update")
    return project


def test_an_image_starts_warm_only_where_its_cache_fits(server, tmp_path):
    driver = tmp_path / "driver"
    recording = tmp_path / "out"
    recording.mkdir()

    def on(gpu, *more):
        variables = host_with(driver, gpu) | {"GEN2NIX_DRIVER_PATH": "/tmp/driver"}
        return ["--ro-bind", driver, "/tmp/driver", *setenv_flags(variables), *more]

    cold = server.build(IMAGE)
    with Box(cold, tmp_path / "cold") as box:
        flags = on(H100, "--bind", recording, "/tmp/out", "--setenv", "API_KEY", SECRET)
        run(box.command("python", "-m", "_gen2nix.record", "/tmp/out", *box.entry, more=flags))
    files = [path for path in recording.rglob("*") if path.is_file()]
    names = ["__grp__add.json", "add.cubin", "graph.py", "run.json", "sampling.so"]
    assert sorted(path.name for path in files) == names
    assert not any(b"private" in path.read_bytes() for path in files)

    (recording / "notes.txt").write_text("private")
    assert "warm on H100 with driver 580" in server.gen2nix("warm", recording).stdout
    assert "warm.json" in server.git("ls-files")
    server.gen2nix("update", "--check")
    warm = server.build(IMAGE)
    assert images.layers(warm).items() - images.layers(cold).items() == {
        ("warm", images.layers(warm)["warm"])
    }
    with Box(warm, tmp_path / "warm") as box:

        def start(*flags):
            done = run(box.command(*box.entry, more=on(*flags)))
            return done.stdout.split(), done.stderr

        assert not list(box.root.glob("opt/**/notes.txt"))
        assert start(H100) == (["ready"], "")
        assert start("580.99 9 0 H100", "--setenv", "HOME", '/tmp/é "x') == (["ready"], "")
        for other in ("590.1 9 0 H100", "580.65 9 0 H200"):
            compiled, note = start(other)
            assert compiled == COLD
            assert "the image has no warm cache for H" in note
        assert start("") == (COLD, "")
        several = "for i in 1 2 3 4; do python -m server & done; wait"
        assert run(box.command("sh", "-c", several, more=on(H100))).stdout.split() == ["ready"] * 4

    server.edit("other==1.0", "other==2.0")
    server.gen2nix("update")
    assert "the warm cache of default is stale" in server.nix("build", IMAGE, status=1).stderr
    server.nix("eval", f"{IMAGE}.cold.drvPath")
    assert "other packages" in server.gen2nix("warm", recording, status=2).stderr


def test_a_server_is_recorded_until_it_is_stopped_and_each_gpu_keeps_its_cache(
    server, tmp_path, home
):
    pins = server.generated / "default/x86_64-linux/warm.json"
    recorder = [server.build() / "bin/python", "-m", "_gen2nix.record"]

    def record(gpu, *command, **options):
        variables = host_with(tmp_path / "driver", gpu)
        return run([*recorder, tmp_path / "first", *command], env=variables, **options).stderr

    assert "shows no GPU" in record("", "python", "-m", "server", status=1)
    assert "exited with 3" in record(H100, "python", "-c", "exit(3)", status=1)
    assert "compiled nothing" in record(H100, "python", "-c", "", status=1)
    assert "No such file" in record(H100, "pyton", status=1)
    assert "no recording" in server.gen2nix("warm", tmp_path / "first", status=2).stderr
    assert "which holds a secret" in record("580.65 8 0 A100", "python", "-m", "server")
    assert "should be an empty directory" in record(H100, "python", status=1)

    command = [*recorder, tmp_path / "second", "python", "-m", "server", "serve"]
    variables = os.environ | host_with(tmp_path / "driver", H100)
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE) as process:
        assert b"ready\n" in process.stdout
        process.terminate()
    assert process.returncode == 0
    for recording in ("first", "second"):
        server.gen2nix("warm", tmp_path / recording)
    runs = json.loads(pins.read_bytes())["runs"].values()
    assert sorted(pin["gpu"] for pin in runs) == ["A100", "H100"]

    recorded = pins.read_bytes()
    server.set("envs.renamed = {}")
    server.gen2nix("update")
    assert (server.generated / "renamed/x86_64-linux/warm.json").read_bytes() == recorded
    assert not (server.generated / "default").exists()
    server.edit("envs.renamed = {}\n", "")
    server.gen2nix("update")

    (tmp_path / "first/triton/AB/add.cubin").unlink()
    assert "lacks triton/AB" in server.gen2nix("warm", tmp_path / "first", status=2).stderr
    pins.write_text(pins.read_text().replace(next(iter(runs))["sha256"], "0" * 64))
    layer = 'builtins.filter (layer: layer.name == "layer-warm") (load { }).environments.default.image.layers'
    assert "`gen2nix warm DIR`" in server.try_expression("build", layer, status=1).stderr

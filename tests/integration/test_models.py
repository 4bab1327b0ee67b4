"""The `models` and `data` settings, against a Hub on loopback."""

import hashlib
import json
import random
import shutil
import sys
import uuid
from pathlib import Path

import pytest
from support import images
from support.hub import Hub
from support.images import Box
from support.nixpkgs import on_nixpkgs
from support.project import GEN2NIX, UNSHARE, closure, delete_from_store, python, run, store_name
from support.sbom import SbomDocument

from gen2nix.tools import nix

PINS = "nix/generated/default/x86_64-linux/assets.json"
READ = """
import sys, huggingface_hub
def read(*arguments, **options):
    print(open(huggingface_hub.hf_hub_download(*arguments, **options)).read())
"""


@pytest.fixture
def hub(monkeypatch, tmp_path):
    server = Hub()
    monkeypatch.setenv("HF_ENDPOINT", server.address)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    monkeypatch.delenv("HF_TOKEN", raising=False)
    yield server
    server.close()


def fresh(word="weights"):
    return f"{word} {uuid.uuid4()}"


def path_of(content):
    return nix.store_path("model-file", hashlib.sha256(content.encode()).hexdigest())


def pin(project, name="org/model"):
    return json.loads((project.directory / PINS).read_text())["models"][name]


def with_model(project, settings="{}", dependencies=()):
    project.create(dependencies).set(f'models."org/model" = {settings}')
    return project


def cached(environment, path, name="org/model"):
    """Reads a file through the cache's documented layout, in an empty environment."""
    code = f"""import os, pathlib
root = pathlib.Path(os.environ["HF_HUB_CACHE"], "models--" + {name!r}.replace("/", "--"))
print((root / "snapshots" / (root / "refs/main").read_text() / {path!r}).read_text())"""
    return python(environment, code)


@pytest.mark.small
@pytest.mark.parametrize("has_tree", [True, False])
def test_a_pin_costs_no_download_of_weights_and_moves_only_when_asked(project, hub, has_tree):
    hub.has_tree = has_tree
    weights = fresh()
    odd = "odd dir/it's ${a} #1?%20ü.bin"
    files = {"config.json": fresh(), "pytorch_model.bin": fresh(), odd: fresh()}
    first = hub.push("org/model", files | {"model.safetensors": weights})
    done = with_model(project).gen2nix("update")
    assert "taking the safetensors weights" in done.stderr
    assert f"+ org/model: {first[:12]}" in done.stdout
    assert hub.downloads == ["config.json"]
    assert list(pin(project)["files"]) == ["config.json", "model.safetensors", odd]
    environment = project.build()
    assert cached(environment, "model.safetensors") == weights
    assert cached(environment, odd) == files[odd]

    second = hub.push("org/model", files | {"model.safetensors": "newer"})
    hub.requests.clear()
    shutil.rmtree(project.directory / ".gen2nix")
    project.gen2nix("update", "--check")
    project.gen2nix("update")
    assert not hub.requests
    project.edit('model" = {}', 'model" = { include = ["*.safetensors", "odd dir/"] }')
    project.gen2nix("update", "--check", status=1)
    project.gen2nix("update")
    assert pin(project)["commit"] == first

    assert "Choose from org/model" in project.gen2nix(*_upgrade("org/modle"), status=2).stderr
    assert f"-> {second[:12]}" in project.gen2nix(*_upgrade("org/model")).stdout
    moved = project.build()
    assert cached(moved, "model.safetensors") == "newer"
    assert str(path_of(files[odd])) in set(closure(environment)) & set(closure(moved))
    assert "No model or data file has changed" in project.gen2nix(*_upgrade()).stdout


def _upgrade(*names):
    return ["update", "--upgrade-models", *names]


def test_the_library_finds_the_pin_everywhere_and_a_miss_names_the_next_step(project, hub, index):
    weights = fresh()
    hub.push("org/model", {"w.safetensors": "of main"})
    hub.push("org/model", {"w.safetensors": weights, "other.bin": "x"}, "refs/pr/1")
    hub.push("org/unlisted", {"w.safetensors": "unlisted"})
    index.add(("table.csv", b"a,b"))
    reading = READ + 'read("org/model", "w.safetensors")\n'
    project.write({"main.py": reading})
    settings = '{ revision = "refs/pr/1", include = ["w.*"] }'
    with_model(project, settings, ["huggingface-hub"])
    check = f'python main.py | grep "{weights}" && grep a,b "$TABLE"'
    project.set(f"checks.reads = '{check}'\ndata.TABLE.url = '{index.address}/files/table.csv'")
    project.gen2nix("sync")
    environment = project.build()
    hub.requests.clear()

    elsewhere = {"HF_HUB_CACHE": "/elsewhere", "HF_ENDPOINT": hub.address}
    assert python(environment, reading, elsewhere) == weights
    assert run([project.directory / ".venv/bin/python", "-c", reading]).stdout.strip() == weights
    in_shell = project.develop("bash", "-c", 'uv run main.py && cat "$TABLE"')
    assert in_shell.stdout.split("\n") == [weights, "a,b"]
    assert project.nix("run", ".", "--", "main.py").stdout.strip() == weights
    project.nix("flake", "check")
    listing = READ + 'import os; print(os.listdir(huggingface_hub.snapshot_download("org/model")))'
    assert python(environment, listing) == "['w.safetensors']"

    def failure(call):
        return run([environment / "bin/python", "-c", READ + call], status=1).stderr

    assert 'Add "org/unlisted" = {} in' in failure('read("org/unlisted", "w.safetensors")')
    assert "lacks other.bin. Add that to its `include`" in failure('read("org/model", "other.bin")')
    assert 'revision = "v2"' in failure('read("org/model", "w.safetensors", revision="v2")')
    assert "no `cache_dir`" in failure('read("org/model", "w.safetensors", cache_dir="/none")')
    assert "no `local_dir`" in failure('read("org/model", "w.safetensors", local_dir="/tmp")')
    assert not hub.requests

    unlisted = READ + 'read("org/unlisted", "w.safetensors")'
    online = project.develop("env", "HF_HUB_OFFLINE=0", "python", "-c", unlisted)
    assert online.stdout == "unlisted\n"
    assert "the pinned models are not used" in online.stderr

    # A gen2nix that the environment's Python starts must still reach the Hub.
    project.set('models."org/unlisted" = {}')
    starting = f"import subprocess; subprocess.run({[*GEN2NIX, 'update']}, check=True)"
    run([environment / "bin/python", "-c", starting], cwd=project.directory)
    assert project.develop("uv", "run", "python", "-c", unlisted).stdout.endswith("unlisted\n")


def test_a_model_is_found_on_nixpkgs_too(project, hub, index, mock_nixpkgs):
    weights = fresh()
    hub.push("org/model", {"model.safetensors": weights})
    on_nixpkgs(project, mock_nixpkgs(), [], index).set('models."org/model" = {}')
    assert cached(project.update_and_build(), "model.safetensors") == weights


@pytest.mark.parametrize("is_private", [False, True])
def test_a_token_opens_a_gated_or_private_model_and_reaches_nothing(
    project, hub, tmp_path, is_private
):
    token = f"hf_{uuid.uuid4().hex}"
    weights = fresh()
    files = {"model.safetensors": weights, "config.json": fresh()}
    hub.push("org/model", files, token=token, is_private=is_private)
    refused = with_model(project).gen2nix("update", status=2).stderr
    assert "set HF_TOKEN" in refused
    assert ("is gated" in refused) != is_private
    wrong = project.gen2nix("update", status=2, env={"HF_TOKEN": "hf_wrong"})
    assert "check that your token may read it" in wrong.stderr

    done = project.gen2nix("update", env={"HF_TOKEN": token})
    derivation = project.nix("eval", "--raw", ".#default.image.drvPath").stdout
    own = [path for path in closure(derivation) if not Path(path).is_dir()]
    run(["grep", "-r", token, project.directory, *own], status=1)
    assert token not in done.stdout + done.stderr
    assert hub.host not in (project.generated / "sources.json").read_text()
    assert cached(project.build(), "model.safetensors") == weights

    # A teammate has the pins, and none of the files.
    shutil.rmtree(project.directory / ".gen2nix")
    delete_from_store(path_of(weights))
    assert "run `gen2nix update`" in project.nix("build", status=1).stderr
    before = project.snapshot()
    (tmp_path / "hf").mkdir(exist_ok=True)
    (tmp_path / "hf/token").write_text(token)
    assert cached(project.update_and_build(), "model.safetensors") == weights
    assert project.snapshot() == before


def test_wrong_bytes_a_cut_download_and_a_full_disk_lose_no_pin(project, hub, tmp_path):
    weights = fresh() * 10**4
    hub.push("org/model", {"model.safetensors": weights})
    with_model(project).gen2nix("update")
    before = project.snapshot()

    hub.swapped["model.safetensors"] = weights.upper()
    assert "does not have the SHA-256" in project.gen2nix("sync", status=2).stderr
    assert "hash mismatch" in project.nix("build", status=None).stderr
    hub.swapped.clear()

    hub.cuts["model.safetensors"] = 1000
    assert "the pins and what was fetched are kept" in project.gen2nix("sync", status=2).stderr
    hub.cuts.clear()

    cache = tmp_path / "cache"
    cache.mkdir()
    project.wrapper = [*UNSHARE, f'mount -t tmpfs -o size=64k none {cache}; exec "$@"', "sh"]
    full = project.gen2nix("sync", status=2, env={"XDG_CACHE_HOME": str(cache)})
    assert f"{cache}/gen2nix: No space left" in full.stderr
    project.wrapper = ()
    assert not path_of(weights).exists()

    hub.cuts["model.safetensors"] = 1
    assert "Fetching org/model: 1 of 1 files" in project.gen2nix("sync").stderr
    assert path_of(weights).read_text() == weights
    assert project.snapshot() == before


def test_a_teammate_with_a_mirror_gets_the_same_files_and_changes_none(project, hub):
    files = {"model.safetensors": fresh()}
    hub.push("org/model", files)
    with_model(project).gen2nix("update")
    before = project.snapshot()
    hub.repositories.clear()
    mirror = Hub()
    mirror.push("org/model", files)
    project.gen2nix("update", env={"HF_ENDPOINT": mirror.address})
    mirror.close()
    assert project.snapshot() == before
    assert cached(project.build(), "model.safetensors") == files["model.safetensors"]


def test_environments_share_a_pin_and_a_damaged_one_is_not_replaced(project, hub):
    first = hub.push("org/model", {"model.safetensors": fresh()})
    with_model(project).gen2nix("update")
    hub.push("org/model", {"model.safetensors": fresh()})
    project.set("envs = { renamed = {}, added = {} }")
    project.gen2nix("update", "--env", "added")
    project.gen2nix("update")
    files = sorted(project.generated.glob("*/*/assets.json"))
    assert [first in file.read_text() for file in files] == [True, True]

    files[0].write_text("<<<<<<< HEAD\n" + files[0].read_text())
    assert "assets.json is damaged" in project.gen2nix("update", status=2).stderr
    assert first in files[0].read_text()


def test_a_shared_file_outlasts_the_model_whose_url_it_had(project, hub):
    files = {"model.safetensors": fresh()}
    hub.push("org/model", files)
    hub.push("org/removed", files)
    with_model(project).set('models."org/removed" = {}')
    project.gen2nix("update")
    del hub.repositories["org/removed"]
    project.edit('models."org/removed" = {}', "")
    assert cached(project.update_and_build(), "model.safetensors") == files["model.safetensors"]


def test_a_sync_needs_no_token_for_the_model_of_another_environment(project, hub):
    weights = fresh()
    token = {"HF_TOKEN": "hf_of_a_teammate"}
    hub.push("org/model", {"model.safetensors": weights}, token=token["HF_TOKEN"])
    project.create().set('envs = { default = {}, server.models."org/model" = {} }')
    project.gen2nix("update", env=token)
    shutil.rmtree(project.directory / ".gen2nix")
    delete_from_store(path_of(weights))
    project.gen2nix("sync")
    project.gen2nix("update", env=token)
    assert cached(project.build(".#server"), "model.safetensors") == weights


def test_what_the_hub_lacks_is_named(project, hub):
    hub.push("org/model", {"model.safetensors": "w"})
    hub.push("org/model", {"../../outside": "w"}, "escaping")
    hub.push("org/model", {f"{number}.bin": "" for number in range(2001)}, "many")
    settings = "{}"
    with_model(project)
    for wrong, message in {
        '{ revision = "v9" }': "no such branch, tag or commit",
        '{ include = ["*.onnx"] }': "'*.onnx' matches no file of org/model",
        '{ revision = "escaping" }': "which no repository can hold",
        '{ revision = "many" }': "has 2,001 files",
    }.items():
        project.edit(f'model" = {settings}', f'model" = {wrong}')
        settings = wrong
        assert message in project.gen2nix("update", status=2).stderr
    offline = project.gen2nix("update", status=2, env={"HF_HUB_OFFLINE": "1"})
    assert "HF_HUB_OFFLINE or TRANSFORMERS_OFFLINE is set" in offline.stderr
    project.edit("org/model", "org/modle")
    assert "Check the name" in project.gen2nix("update", status=2).stderr


def test_data_is_pinned_by_hash_and_a_secret_in_its_url_is_not_recorded(project, index):
    first = fresh()
    index.add(("city.mmdb", first.encode()))
    project.create().set(f'data.CITY_DB.url = "{index.address}/files/city.mmdb"')
    reading = "import os; print(open(os.environ['CITY_DB']).read(), os.environ['CITY_DB'][-5:])"
    environment = project.update_and_build()
    assert python(environment, reading) == f"{first} .mmdb"
    assert python(environment, "import os; print('HF_HUB_OFFLINE' in os.environ)") == "False"
    earlier_path = python(environment, "import os; print(os.environ['CITY_DB'])")

    second = fresh()
    index.add(("city.mmdb", second.encode()))
    shutil.rmtree(project.directory / ".gen2nix")
    delete_from_store(earlier_path)
    assert "--upgrade-models CITY_DB" in project.gen2nix("update", status=2).stderr
    project.gen2nix(*_upgrade("CITY_DB"))
    assert python(project.build(), reading, {"CITY_DB": earlier_path}) == f"{second} .mmdb"

    third = fresh()
    index.add(("signed.mmdb", third.encode()))
    project.edit("city.mmdb", "signed.mmdb?dl=${SIGNATURE}")
    assert "SIGNATURE is not set" in project.gen2nix("update", status=2).stderr
    secret = uuid.uuid4().hex
    project.gen2nix("update", env={"SIGNATURE": secret})
    run(["grep", "-r", secret, project.directory], status=1)
    assert python(project.build(), reading) == f"{third} .mmdb"


def test_the_image_and_the_sbom_have_each_model(project, hub, tmp_path):
    noise = random.Random(0)
    shards = {f"model-{n}.safetensors": noise.randbytes(33 * 2**20) for n in (1, 2)}
    commit = hub.push("org/model", shards | {"config.json": "{}"})
    urls = 'urls = { Homepage = "https://app.example", Source = "https://me:pw@git.example/a" }'
    project.create(project=urls).set('models."org/model" = {}')
    project.set(
        'image = { files = [], name = "search", tag = "1.4", ports = [8000, "53/udp"], labels.team = "a" }'
    )
    environment = project.update_and_build()
    image = project.build(".#default.image")
    layers = images.layers(image)
    labels = ["model org/model, part 1", "model org/model, part 2", "model org/model"]
    assert [label for label in layers if label.startswith("model")] == labels
    assert list(layers).index(labels[-1]) < list(layers).index("environment")
    assert json.loads((image / "manifest.json").read_text())[0]["RepoTags"] == ["search:1.4"]
    assert "docker.io/library/search:1.4" in (image / "index.json").read_text()
    with Box(image, tmp_path / "box") as box:
        assert box.config["ExposedPorts"] == {"8000/tcp": {}, "53/udp": {}}
        assert box.config["Labels"] == {
            "org.opencontainers.image.title": "app",
            "org.opencontainers.image.version": "1.0",
            "org.opencontainers.image.url": "https://app.example",
            "team": "a",
        }
        sums = run(box.command("sh", "-c", "sha256sum $HF_HUB_CACHE/*/snapshots/*/model-*")).stdout
    hashes = [hashlib.sha256(shard).hexdigest() for shard in shards.values()]
    assert sums.split()[::2] == hashes

    model = SbomDocument(project, environment)["org/model"]
    assert model["type"] == "machine-learning-model"
    assert model["purl"] == f"pkg:huggingface/org/model@{commit}"
    assert model["licenses"] == [{"expression": "Apache-2.0"}]
    assert [entry["content"] for entry in model["hashes"]] == hashes
    assert model["externalReferences"] == [{"type": "vcs", "url": f"{hub.address}/org/model"}]
    sizes = {row["name"]: row["size"] for row in project.json("size")["packages"]}
    assert sizes["model org/model"] == 66 * 2**20 + 2

    hub.push("org/model", shards | {"config.json": "{ }"})
    project.gen2nix(*_upgrade())
    moved = images.layers(project.build(".#default.image"))
    assert {label for label in layers if moved[label] != layers[label]} == {
        "model org/model",
        "environment",
    }


def test_small_models_leave_the_layers_to_a_large_one(project, hub):
    hub.push("org/model", {f"model-{n}.safetensors": fresh() for n in range(30)})
    with_model(project)
    for name in "abcd":
        hub.push(f"org/{name}", {"model.safetensors": fresh()})
        project.set(f'models."org/{name}" = {{}}')
    project.gen2nix("update")
    pins = project.directory / PINS
    pins.write_text(pins.read_text().replace('"size": 44', f'"size": {4 * 10**9}'))
    layers = "map (layer: layer.gen2nixAttrs) (load { }).environments.default.image.layers"
    most = {job["label"]: job["mostBlobs"] for job in map(json.loads, project.evaluate(layers))}
    assert (most["model org/model"], most["model org/a"]) == (31, 2)


def test_a_large_path_of_an_overlay_has_its_own_layer(project, tmp_path):
    weights = tmp_path / "extra/share/weights.bin"
    weights.parent.mkdir(parents=True)
    weights.write_bytes(random.Random(1).randbytes(33 * 2**20))
    project.create().gen2nix("update")
    overlay = f'_: _: {{ extra = {{ outPath = "${{{tmp_path}/extra}}"; }}; }}'
    image = project.build_expression(
        f"(load {{ overlay = {overlay}; }}).environments.default.image"
    )
    sizes = {label: size for label, (_, size) in images.layers(image).items()}
    assert sizes["overlay"] > 33 * 2**20 > 3 * sizes["environment"]


def test_a_project_without_models_has_nothing_of_them(base):
    names = map(store_name, closure(base.directory / "result"))
    assert not [name for name in names if "assets" in name or "models" in name]
    code = "import os, sys; print([n for n in (*sys.modules, *os.environ) if 'assets' in n or 'HF_' in n])"
    assert python(base.directory / "result", code) == "[]"
    importing = "import sys, gen2nix.pipeline.update; assert 'huggingface_hub' not in sys.modules"
    run([sys.executable, "-c", importing])

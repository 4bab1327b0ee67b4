"""A secret is planted wherever one can stand, and looked for in all that gen2nix makes."""

import gzip
import os
import uuid
from pathlib import Path

import pytest
from support import images
from support.project import HATCH, run
from support.wheels import sdist, wheel

STORE = Path("/nix/store")
GZIP_MAGIC = b"\x1f\x8b"
SCRIPT = """\
# /// script
# requires-python = "==3.12.*"
# dependencies = ["dep", "made"]
# ///
import dep, made, os
print(sorted(name for name in os.environ if name.endswith("_PASSWORD")))
"""


@pytest.fixture
def secret(index):
    secret = f"secret{uuid.uuid4().hex}"
    index.login = f"user:{secret}"
    setup = "import setuptools; setuptools.setup(name='made', version='1.0', py_modules=['made'])"
    index.add(wheel("dep", {"dep.py": ""}), sdist("made", {"setup.py": setup, "made.py": ""}))
    return secret


def url_with_credentials(index):
    return index.url.replace("://", f"://{index.login}@")


def files_in(place):
    if place.is_file():
        return [place]
    files = []
    for parent, _, names in os.walk(place):
        files += [Path(parent, name) for name in names]
    return files


def holding(secret, *places):
    """Returns the files that have the secret, also inside an image's layer."""
    leaks = []
    for place in places:
        for file in files_in(place):
            if file.is_symlink() or not file.is_file():
                continue
            data = file.read_bytes()
            if data.startswith(GZIP_MAGIC) and (file.suffix == ".blob" or "blobs" in file.parts):
                data = gzip.decompress(data)
            if secret.encode() in data:
                leaks.append(file)
    return leaks


def made_since(before):
    """Returns the new store paths, less Nix's own copies of a flake."""
    return [path for path in set(STORE.iterdir()) - before if not (path / "flake.nix").exists()]


@pytest.mark.parametrize("is_package", [False, True])
def test_no_secret_reaches_the_store_a_cache_an_image_or_a_message(
    project, index, secret, is_package, unique, tmp_path
):
    netrc = f"machine 127.0.0.1 login user password {secret}\n"
    private = f'[[index]]\nurl = "{url_with_credentials(index)}"\n[extra-build-variables]\nmade.T = "{secret}"'
    tracked = dict.fromkeys((".env", ".env.production", "conf/.env.local", ".envrc"), secret)
    tracked |= {".netrc": netrc, "conf/uv.toml": private}
    ignored = dict.fromkeys(("keys/id", "src/app/local.key"), secret) | {"uv.toml": private}
    project.write(tracked | ignored | {"tool.py": SCRIPT + unique, "src/app/__init__.py": ""})
    project.write({".gitignore": "/keys/\n*.key\n/uv.toml\n"})
    (tmp_path / "netrc").write_text(netrc)
    variables = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "NETRC": str(tmp_path / "netrc")}
    variables |= {"UV_INDEX_LOCAL_USERNAME": "user", "UV_INDEX_LOCAL_PASSWORD": secret}
    variables |= {"HF_TOKEN": secret, "AWS_SECRET_ACCESS_KEY": secret}
    before = set(STORE.iterdir())

    project.create(["dep", "made"], more=HATCH if is_package else "")
    project.write({"untracked.txt": secret, ".env.untracked": secret})
    results = {}
    for command in ("init", "update", "sync", "run tool.py", "sbom --image"):
        results[command] = project.gen2nix(*command.split(), env=variables)
    assert results["run tool.py"].stdout == "['UV_INDEX_LOCAL_PASSWORD']\n"
    results["nix build"] = project.nix("build", "-L", ".#default.image", env=variables)

    for command, done in results.items():
        assert secret not in done.stdout + done.stderr, command
    names = ("nix", ".gen2nix", ".venv", "uv.lock", "flake.lock")
    written = [project.directory / name for name in names]
    new_paths = made_since(before)
    assert holding(secret, *written, tmp_path / "cache", *new_paths) == []
    if not is_package:  # The search does find what the image is meant to hold.
        layers = [path for path in new_paths if "layer" in path.name]
        assert holding(unique, *layers)


def test_credentials_in_a_url_of_pyproject_stop_whatever_would_copy_that_file(
    project, index, secret
):
    more = f'[[tool.uv.index]]\nurl = "{url_with_credentials(index)}"'
    project.write({"main.py": "", "src/app/__init__.py": ""})
    project.create(["dep"], more=more).gen2nix("update")
    before = set(STORE.iterdir())
    said = project.nix("build", ".#default.image", status=1).stderr
    assert "pyproject.toml has a URL with credentials" in said
    assert "~/.netrc" in said

    project.edit("[[tool.uv.index]]", f"{HATCH}[[tool.uv.index]]")
    said += project.gen2nix("update", status=2).stderr
    assert "would put that file into Nix's store" in said
    assert secret not in said
    assert holding(secret, *made_since(before)) == []


def test_image_files_chooses_what_app_holds(project, tmp_path):
    names = ["main.py", "notes.md", "app/a.py", "app/.env.a", "app/.env.b", "web/x/page.html"]
    project.write(dict.fromkeys([*names, "web/x/page.txt"], ""))
    project.create().set('image.files = ["*.py", "app", "app/.env.b", "./web/**/*.html"]')
    project.gen2nix("update")
    app = images.Box(project.build(".#default.image"), tmp_path / "box").root / "app"
    files = sorted(str(path.relative_to(app)) for path in app.rglob("*") if path.is_file())
    assert files == ["app/.env.b", "app/a.py", "main.py", "web/x/page.html"]

    project.edit('"app", ', '"aap", ')
    project.gen2nix("update")
    said = run(["nix", "build", ".#default.image"], cwd=project.directory, status=1).stderr
    assert "`image.files` has aap, which matches no file" in said

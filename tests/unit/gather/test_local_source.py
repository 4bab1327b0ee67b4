"""Which files reach the store, on random checkouts, with a backend that is a plain function."""

import hashlib
import os

from hypothesis import given, settings
from hypothesis import strategies as st
from support.project import HATCH, Project

from gen2nix.gather.local_source import SourceFinder
from gen2nix.gather.scratch_checkout import ScratchCheckout, survey
from gen2nix.project.checkouts import Checkouts
from gen2nix.project.uv_project import Project as UvProject

DIRECTORIES = ["pkg/app", "pkg/app/data", "pkg/docs", "pkg", "common", "."]
PATHS = st.builds(
    lambda directory, name: os.path.normpath(f"{directory}/{name}"),
    st.sampled_from(DIRECTORIES),
    st.sampled_from(["a.py", "b.txt", "c.json", ".env"]),
)
STATUSES = st.sampled_from(["tracked", "tracked", "untracked", "ignored"])
CHECKOUTS = st.dictionaries(PATHS, STATUSES, min_size=1, max_size=10)


def make_checkout(directory, statuses, link_target):
    project = Project(directory)
    project.write({path: f"content of {path}" for path in statuses})
    project.write({"pyproject.toml": "", "uv.lock": "version = 1", "pkg/app/__init__.py": ""})
    project.write({"pkg/pyproject.toml": f'[project]\nname = "app"\nversion = "1"\n{HATCH}'})
    project.git("init", "-q")
    ignored = [f"/{path}\n" for path, status in statuses.items() if status == "ignored"]
    project.write({".git/info/exclude": "".join(ignored)})
    if link_target:
        (directory / "pkg/app/link").symlink_to(f"../../{link_target}")
    project.git("add", ".")
    for path in statuses:
        if statuses[path] == "untracked":
            project.git("rm", "-q", "--cached", path)
    return Checkouts(directory).package(UvProject(directory), "pkg")


def build(root, also_read):
    """Ships pkg/app, and puts what it can read of some other files into the metadata."""
    wheel = {}
    for path in (root / "pkg/app").rglob("*"):
        if path.is_file():
            wheel[str(path.relative_to(root / "pkg"))] = path.read_bytes()
    texts = [(root / path).read_bytes() for path in also_read if (root / path).exists()]
    wheel["app.dist-info/METADATA"] = b"Read: " + b" ".join(texts)
    return {name: hashlib.sha256(content).hexdigest() for name, content in wheel.items()}


@settings(max_examples=80)
@given(statuses=CHECKOUTS, choices=st.data())
def test_the_source_gives_the_right_wheel_and_has_no_private_file_unasked(
    tmp_path_factory, statuses, choices
):
    paths = st.sampled_from(sorted(statuses))
    also_read = choices.draw(st.lists(paths, max_size=2, unique=True))
    link_target = choices.draw(st.none() | paths)
    named = choices.draw(st.lists(paths, max_size=1))
    scratch = tmp_path_factory.mktemp("source")
    package = make_checkout(scratch / "checkout", statuses, link_target)
    right = build(package.tree.root, also_read)
    copy = ScratchCheckout(package.tree, scratch / "copy", with_history=False)

    def differing_with(files):
        copy.arrange(files)
        return sorted(
            {name for name, _ in build(copy.directory, also_read).items() ^ right.items()}
        )

    finder = SourceFinder(package, survey(package.tree, "."), named, [])
    choice = finder.choose(right, [], differing_with)

    needed = {path for path in statuses if path.startswith("pkg/app/")} | {*also_read, link_target}
    unnamed = {path for path in statuses if path not in named}
    ignored = {path for path in unnamed if statuses[path] == "ignored"}
    assert ignored.isdisjoint(choice.files)
    # An untracked file that may hold secrets is taken only where the wheel itself shows it.
    withheld = {path for path in unnamed if statuses[path] == "untracked" and path.endswith(".env")}
    assert choice.differing == []
    if choice.ignored:
        assert needed & (ignored | withheld)
        return
    assert needed.isdisjoint(ignored)
    assert differing_with(dict.fromkeys(choice.files, True)) == []
    if all(statuses[path] == "tracked" and not path.endswith(".env") for path in also_read):
        private = {path for path in unnamed if statuses[path] != "tracked" or path.endswith(".env")}
        assert private.intersection(choice.files) <= needed
    if not also_read:
        assert choice.extent == "entries"


def test_a_scratch_checkout_takes_back_what_a_backend_wrote(tmp_path):
    package = make_checkout(tmp_path / "checkout", {"pkg/docs/b.txt": "tracked"}, None)
    copy = ScratchCheckout(package.tree, tmp_path / "copy", with_history=False)
    files = survey(package.tree, ".")
    copy.arrange(files)
    Project(copy.directory).write({"pkg/docs/b.txt": "changed", "pkg/build/new": ""})
    assert files.keys() - copy.unchanged() == {"pkg/docs/b.txt"}
    copy.arrange(files)
    assert (copy.directory / "pkg/docs/b.txt").read_text() == "content of pkg/docs/b.txt"
    assert not (copy.directory / "pkg/build").exists()

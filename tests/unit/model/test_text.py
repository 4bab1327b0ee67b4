"""Globs as regular expressions, with fnmatch as the oracle."""

import re
import subprocess
from fnmatch import fnmatchcase

from hypothesis import given
from hypothesis import strategies as st

from gen2nix.model.text import as_regex

_PARTS = st.lists(st.text("ab.+(^$é {", min_size=1, max_size=3), min_size=1, max_size=3)


@given(_PARTS, st.data())
def test_a_glob_of_image_files_matches_as_fnmatch_does_in_each_directory(parts, data):
    wild = st.lists(
        st.sampled_from(["*", "?", "a", ".", "[ab]", "[!a]", "("]), min_size=1, max_size=3
    )
    globs = [data.draw(st.just(part) | wild.map("".join)) for part in parts]
    globs = [re.sub(r"\*+", "*", glob) for glob in globs]
    expected = all(map(fnmatchcase, parts, globs))
    command = ["grep", "-qxE", "--", as_regex("/".join(globs))]
    grep = subprocess.run(command, input="/".join(parts).encode(), env={"LC_ALL": "C.UTF-8"})
    assert grep.returncode == (0 if expected else 1)

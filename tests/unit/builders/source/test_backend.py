"""How many files nvcc compiles at once."""

from types import SimpleNamespace

import pytest

from gen2nix.builders.source import backend


@pytest.mark.parametrize(
    ("free", "limit", "gpus", "jobs"),
    [
        (16, "max", 1, 5),
        (16, "max", 2, 2),
        (500, "max", 1, 64),
        (500, 8 * 2**30, 1, 2),
        (1, "max", 0, 1),
    ],
)
def test_the_jobs_fit_the_memory(monkeypatch, free, limit, gpus, jobs):
    texts = {"meminfo": f"MemAvailable:  {free * 2**20} kB", "memory.max": str(limit)}
    monkeypatch.setenv("NIX_BUILD_CORES", "64")
    monkeypatch.setattr(backend.Path, "read_text", lambda path: texts[path.name])
    assert backend._nvcc_jobs(SimpleNamespace(gpus=["sm_90"] * gpus)) == jobs

"""One Python on one platform, and which wheel it takes."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from packaging import tags
from packaging.markers import Marker
from packaging.utils import BuildTag, InvalidWheelFilename, parse_wheel_filename

_OLD_NAMES = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}
_UV_LEVELS = (17, 28, *range(31, 41))  # uv has names for these manylinux levels.
NEWEST_PATCH = 99


@dataclass(frozen=True)
class Target:
    python: str  # It has a patch level only where the project demands one, and "t" for no GIL.
    platform: str
    glibc: str

    def __str__(self) -> str:
        return f"Python {self.python} on {self.platform} with glibc {self.glibc}"

    @property
    def version(self) -> str:
        return self.python.removesuffix("t")

    @property
    def is_free_threaded(self) -> bool:
        return self.python.endswith("t")

    @property
    def series(self) -> str:
        return ".".join(self.version.split(".")[:2])

    @property
    def flavour(self) -> str:
        """Returns what follows "python" in the names of the interpreter's files."""
        return self.series + "t" * self.is_free_threaded

    @property
    def abi(self) -> str:
        return "cp" + self.flavour.replace(".", "")

    @property
    def full_version(self) -> str:
        return self.version if self.version != self.series else f"{self.series}.{NEWEST_PATCH}"

    @property
    def machine(self) -> str:
        return self.platform.split("-")[0]

    @property
    def uv_flags(self) -> list[str]:
        level = max(n for n in _UV_LEVELS if n <= max(17, int(self.glibc.split(".")[1])))
        platform = f"{self.machine}-manylinux_2_{level}"
        return [f"--python-version={self.full_version}", f"--python-platform={platform}"]

    @property
    def locking_flags(self) -> list[str]:
        """No flag asks uv for a free-threaded Python's wheels, so it is asked for every wheel."""
        return [self.uv_flags[0], "--universal"] if self.is_free_threaded else self.uv_flags

    def accepts(self, marker: str | Marker | None) -> bool:
        values = {
            "extra": "",
            "implementation_name": "cpython",
            "implementation_version": self.full_version,
            "os_name": "posix",
            "platform_machine": self.machine,
            "platform_python_implementation": "CPython",
            "platform_release": "6.0.0",
            "platform_system": "Linux",
            "platform_version": "",
            "python_full_version": self.full_version,
            "python_version": self.series,
            "sys_platform": "linux",
        }
        return not marker or Marker(str(marker)).evaluate(values)

    @cached_property
    def _ranks(self) -> dict[tags.Tag, int]:
        """Ranks the tags as uv does: the highest manylinux level first, and plain linux last."""
        platforms = []
        for minor in range(int(self.glibc.split(".")[1]), 4, -1):
            platforms.append(f"manylinux_2_{minor}_{self.machine}")
            if minor in _OLD_NAMES:
                platforms.append(f"{_OLD_NAMES[minor]}_{self.machine}")
        platforms.append(f"linux_{self.machine}")
        version = tuple(map(int, self.series.split(".")))
        interpreter = "cp" + self.series.replace(".", "")
        ordered = [
            *tags.cpython_tags(version, [self.abi], platforms),
            *tags.compatible_tags(version, interpreter, platforms),
        ]
        return {tag: -position for position, tag in reversed(list(enumerate(ordered)))}

    def best_wheel(self, file_names: Iterable[str]) -> str | None:
        scores: dict[str, tuple[int, BuildTag]] = {}
        for name in file_names:
            if self.machine not in name and "any" not in name:
                continue
            try:
                _, _, build, offered = parse_wheel_filename(name)
            except InvalidWheelFilename:
                continue
            if ranks := [self._ranks[tag] for tag in offered if tag in self._ranks]:
                scores[name] = (max(ranks), build)
        return max(scores, key=scores.__getitem__, default=None)

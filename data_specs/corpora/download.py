"""An official file, and where to find a copy of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from s2s.data_specs.formats.packing import PACKINGS


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str  # empty if none is published; such a file is never downloaded
    unpacked_sha256: str = ""  # of the text inside a `.gz`, where it is known
    # For an archive: each of the corpus's files that it holds, and that file's path in it.
    members: Mapping[str, str] = field(default_factory=dict)
    size: int = 0  # in bytes, for `plan`. It matters only for a large file

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


def find_copy(root: Path, name: str, member: str = "") -> Path | None:
    """The user's copy in `root`, packed or unpacked. `member` is the file inside an archive."""
    plain = member or name.removesuffix(".gz")
    names = [plain, name, *(plain + packing for packing in PACKINGS)]
    return next((root / file for file in names if (root / file).is_file()), None)


def find_member(root: Path, name: str, archives: list[Download]) -> tuple[Path, str] | None:
    """A file of `archives` in `root`: unpacked, or else an archive and the member to read."""
    for path in (*(archive.members[name] for archive in archives), name, Path(name).name):
        if copy := find_copy(root, path):
            return copy, ""
    for archive in archives:
        for copy in (root / archive.name, (root / archive.name).with_suffix(".zip")):
            if copy.is_file():
                return copy, archive.members[name]
    return None

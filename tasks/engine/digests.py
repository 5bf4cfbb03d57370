"""SHA-256 digests of values and of files."""

import hashlib
import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from s2s.tasks.engine.records import Record
from s2s.tasks.engine.workspace import Workspace

_BIG_BYTES = 1 << 20
# A file system may give two writes this close together the same time.
_SETTLED_SECONDS = 2.0


def digest_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def folder_digests(folder: Path, digest: Callable[[Path], str] = file_digest) -> dict[str, str]:
    files = filter(Path.is_file, sorted(folder.rglob("*")))
    return {path.relative_to(folder).as_posix(): digest(path) for path in files}


class _Remembered(Record):
    stamp: tuple[int, int, int]
    digest: str


class FileDigests:
    """Remembers a big file's digest by its inode, size, mtime and ctime."""

    def __init__(self, workspace: Workspace, verify: bool = False) -> None:
        """With `verify`, each file is read once more, whatever is remembered."""
        self._workspace, self._verify = workspace, verify
        self._read: set[Path] = set()

    def of(self, path: Path) -> str:
        status = path.stat()
        note = self._note(status)
        if status.st_size >= _BIG_BYTES and (note in self._read or not self._verify):
            remembered = _Remembered.load(note)
            if remembered and remembered.stamp == _stamp(status):
                return remembered.digest

        is_settled = time.time() - status.st_ctime > _SETTLED_SECONDS
        digest = file_digest(path)
        if is_settled:
            self._remember(status, digest)
        return digest

    def remember(self, path: Path, digest: str) -> None:
        """For a file that nothing writes to any more."""
        self._remember(path.stat(), digest)

    def _remember(self, status: os.stat_result, digest: str) -> None:
        if status.st_size >= _BIG_BYTES and self._workspace.exists:
            with suppress(OSError):  # a read-only workspace can still be planned
                _Remembered(stamp=_stamp(status), digest=digest).save(self._note(status))
                self._read.add(self._note(status))

    def _note(self, status: os.stat_result) -> Path:
        return self._workspace.store / "digests" / f"{status.st_dev}-{status.st_ino}.json"


def _stamp(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns

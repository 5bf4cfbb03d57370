"""`models/` and `reports/` in a workspace, which lead to each recipe's newest artifacts."""

import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from s2s.tasks.engine.progress import tell
from s2s.tasks.engine.records import Record

_LISTING = ".files.json"


class _Listing(Record):
    files: list[str]


def link(shortcut: Path, artifact: Path) -> None:
    """Relative, so that it survives a move of the workspace."""
    if shortcut.resolve() == artifact:
        return
    fresh = _beside(shortcut)
    with suppress(OSError):  # not every file system has links, and the result gives the true path
        fresh.parent.mkdir(parents=True, exist_ok=True)
        fresh.symlink_to(os.path.relpath(artifact, shortcut.parent))
        _clear(shortcut)
        fresh.replace(shortcut)
    fresh.unlink(missing_ok=True)


def mirror(shortcut: Path, artifact: Path) -> None:
    """A folder of hard links, because MLflow refuses a model behind a symbolic one."""
    wanted = _files(artifact)
    if not shortcut.is_symlink() and wanted.items() <= _files(shortcut).items():
        listing = _Listing.load(shortcut / _LISTING)
        if listing and listing.files == [*wanted]:
            return
    fresh = _beside(shortcut)
    try:
        shutil.copytree(artifact, fresh, copy_function=_link_or_copy)
        _Listing(files=[*wanted]).save(fresh / _LISTING)
        _clear(shortcut)
        fresh.rename(shortcut)
    except OSError as error:
        tell(f"{shortcut} could not be brought up to date ({error}). The model is at {artifact}")
        shutil.rmtree(fresh, ignore_errors=True)


def _files(folder: Path) -> dict[str, tuple[int, int]]:
    found = {x: x.stat() for x in sorted(folder.rglob("*")) if x.is_file() and x.name != _LISTING}
    return {str(x.relative_to(folder)): (it.st_size, it.st_mtime_ns) for x, it in found.items()}


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def _beside(shortcut: Path) -> Path:
    return shortcut.with_name(f".{uuid.uuid4().hex}")


def _clear(shortcut: Path) -> None:
    """A folder that holds anything s2s did not put there is only moved aside."""
    if shortcut.is_symlink():
        shortcut.unlink()
    elif shortcut.exists():
        listing = _Listing.load(shortcut / _LISTING)
        is_own = listing and _files(shortcut).keys() <= set(listing.files)
        aside = shortcut.rename(
            shortcut.with_name(f"{shortcut.name}.before-{uuid.uuid4().hex[:8]}")
        )
        shutil.rmtree(aside) if is_own else tell(f"what was at {shortcut} is now in {aside.name}")

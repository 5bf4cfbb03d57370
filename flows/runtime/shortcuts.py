"""`models/`, `champions/` and `reports/` in a workspace, which lead to the newest artifacts."""

import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from s2s.tasks.engine.digests import folder_digests
from s2s.tasks.engine.links import link_or_copy
from s2s.tasks.engine.manifest import content_name
from s2s.tasks.engine.progress import tell
from s2s.tasks.engine.records import Record

_LISTING = ".files.json"


class _Listing(Record):
    files: list[str]
    artifact: str = ""  # the name that the content had when s2s wrote it


def link(shortcut: Path, artifact: Path) -> None:
    """Make a symbolic link. It is relative, so that it survives a move of the workspace."""
    if shortcut.resolve() == artifact:
        return
    fresh = _beside(shortcut)
    with suppress(OSError):  # not every file system has links, and the result gives the true path
        fresh.parent.mkdir(parents=True, exist_ok=True)
        fresh.symlink_to(os.path.relpath(artifact, shortcut.parent))
        _clear(shortcut, artifact.parent)
        fresh.replace(shortcut)
    fresh.unlink(missing_ok=True)


def mirror(shortcut: Path, artifact: Path) -> None:
    """Make a copy, because MLflow refuses a model behind a symbolic link."""
    wanted = _files(artifact)
    if not shortcut.is_symlink() and wanted.items() <= _files(shortcut).items():
        listing = _Listing.load(shortcut / _LISTING)
        if listing and listing.artifact and listing.files == [*wanted]:
            return
    fresh = _beside(shortcut)
    try:
        shutil.copytree(artifact, fresh, copy_function=link_or_copy)
        _Listing(files=[*wanted], artifact=_name_of(fresh)).save(fresh / _LISTING)
        _clear(shortcut, artifact.parent)
        fresh.rename(shortcut)
    except OSError as error:
        tell(f"{shortcut} could not be brought up to date ({error}). The model is at {artifact}")
        shutil.rmtree(fresh, ignore_errors=True)


def _files(folder: Path) -> dict[str, tuple[int, int]]:
    files = (path for path in sorted(folder.rglob("*")) if path.is_file() and path.name != _LISTING)
    stats = {str(path.relative_to(folder)): path.stat() for path in files}
    return {name: (stat.st_size, stat.st_mtime_ns) for name, stat in stats.items()}


def _beside(shortcut: Path) -> Path:
    return shortcut.with_name(f".{uuid.uuid4().hex}")


def _clear(shortcut: Path, artifacts: Path) -> None:
    """Delete a shortcut. One that the user has changed is only moved aside."""
    if not os.path.lexists(shortcut):
        return
    is_own = _is_own(shortcut, artifacts)
    aside = shortcut.rename(shortcut.with_name(f"{shortcut.name}.before-{uuid.uuid4().hex[:8]}"))
    if not is_own:
        tell(f"{shortcut} was not as s2s left it, and is now {aside.name}")
    elif aside.is_symlink():
        aside.unlink()
    else:
        shutil.rmtree(aside)


def _is_own(shortcut: Path, artifacts: Path) -> bool:
    if shortcut.is_symlink():
        return shortcut.resolve().parent == artifacts.resolve()
    if not (listing := _Listing.load(shortcut / _LISTING)):
        return False
    return (name := _name_of(shortcut)) == listing.artifact or (artifacts / name).is_dir()


def _name_of(folder: Path) -> str:
    digests = folder_digests(folder)
    return content_name({name: digests[name] for name in digests if name != _LISTING})

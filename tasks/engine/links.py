"""Copies of folders that share their weights, which are too large to hold twice."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

_READ_ONLY = 0o444


def link_or_copy(source: str | Path, target: str | Path) -> None:
    """Linked weights are read-only, or an edit of one copy would reach all the others."""
    Path(target).unlink(missing_ok=True)
    if str(source).endswith(".safetensors"):
        with suppress(OSError):
            if (mode := Path(source).stat().st_mode) & 0o222:
                Path(source).chmod(mode & _READ_ONLY)
            os.link(source, target)
            return
    shutil.copy2(source, target)


def unshare(folder: Path) -> None:
    """Gives it weights of its own. Being read-only does not stop root's edit of another link."""
    for weights in folder.rglob("*.safetensors"):
        Path(shutil.copy2(weights, weights.with_suffix(".partial"))).replace(weights)

"""How much memory this process may fill before Linux kills it, and when any is given back."""

import gc
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

_OWN_GROUPS, _MOUNT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def memory_bytes() -> int:
    """The machine's, or the limit of a container or a service if that is less."""
    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for path in _limit_files():
        with suppress(OSError, ValueError):  # no limit is written as `max`
            sizes.append(int(path.read_text()))
    return min(sizes)


def free_memory_bytes() -> int:
    import psutil  # `plan` does without

    return min(memory_bytes(), int(psutil.virtual_memory().available))


def _limit_files() -> Iterator[Path]:
    """The limits of this cgroup and its parents. A container may see its own as the top one."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controllers, group = line.split(":", 2)
        own = PurePosixPath(group.lstrip("/"))
        for folder in (own, *own.parents):
            if not controllers:  # version 2
                yield _MOUNT / folder / "memory.max"
            elif "memory" in controllers.split(","):
                yield _MOUNT / controllers / folder / "memory.limit_in_bytes"


@contextmanager
def lasting_objects() -> Iterator[None]:
    """For large imports, a quarter of whose time is spent searching their objects for garbage.

    Nothing that exists at its end is searched again, so it is for s2s's own processes, once.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def release_gpu() -> None:
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        gc.collect()
        torch.cuda.empty_cache()


def drop_frames(error: BaseException | None) -> None:
    """An error that is kept would keep its frames, and so a failed system's model."""
    if error and error.__traceback__:
        traceback.clear_frames(error.__traceback__)  # a log's record may hold it too
        error.__traceback__ = None
        drop_frames(error.__cause__)
        drop_frames(error.__context__)

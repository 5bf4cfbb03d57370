"""How many cores other programs leave free, and keeping torch to so many threads."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from s2s.tasks.engine.parallel import cores

_LOOK_SECONDS, _LOOKS = 0.2, 4


def free_cores() -> int:
    """The most that any look finds, so that a moment's work costs no long training a core."""
    allowed = os.sched_getaffinity(0) if sys.platform == "linux" else {*range(os.cpu_count() or 1)}
    most, found = cores(), 1
    for _ in range(_LOOKS):
        if found < most:
            before, started = _others_seconds(allowed), time.monotonic()
            while (seconds := time.monotonic() - started) < _LOOK_SECONDS:
                pass  # two runs that slept here together would each take all the cores
            found = max(found, round(len(allowed) - (_others_seconds(allowed) - before) / seconds))
    return min(found, most)


def _others_seconds(allowed: set[int]) -> float:
    """How long other programs have kept these cores busy so far."""
    import psutil  # `plan` does without

    times = enumerate(psutil.cpu_times(percpu=True))
    total = sum(core.user + core.nice + core.system for index, core in times if index in allowed)
    for process in (own := psutil.Process(), *own.children(recursive=True)):
        with suppress(psutil.Error):
            total -= sum(process.cpu_times()[:4])  # with its children that have ended
    return float(total)


def torch_threads() -> int:
    """How many torch would take, or 0 if it is not loaded."""
    return int(torch.get_num_threads()) if (torch := sys.modules.get("torch")) else 0


@contextmanager
def at_most_threads(count: int | None) -> Iterator[None]:
    """Threads that share a core wait for each other by spinning, which is slower than one alone."""
    if not count or (usual := torch_threads()) <= count:
        yield
        return
    sys.modules["torch"].set_num_threads(count)
    try:
        yield
    finally:
        sys.modules["torch"].set_num_threads(usual)

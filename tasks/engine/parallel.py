"""`map` over all cores. Results come in order, and only a few are held at a time."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from typing import TypeVar

from s2s.errors import S2SError

T = TypeVar("T")
R = TypeVar("R")


def cores() -> int:
    from loky import cpu_count  # here and below, because `plan` must not wait for it

    return int(cpu_count())


def across_threads(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """For work inside Arrow or NumPy, which lets other threads run."""
    with ThreadPoolExecutor(count := cores()) as pool:
        yield from _in_order(pool, function, items, count)


def across_processes(function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """For work in Python. Unlike those of `multiprocessing`, loky's never rerun a user's script."""
    from loky import ProcessPoolExecutor

    if (count := min(cores(), len(items))) < 2:
        yield from map(function, items)
        return
    with ProcessPoolExecutor(
        count, initializer=_follow, initargs=(os.getpid(),), env={"OMP_NUM_THREADS": "1"}
    ) as pool:
        try:
            yield from _in_order(pool, function, items, count + 1)
        except BrokenExecutor:
            raise S2SError(
                "A worker process was killed, most likely for want of memory. "
                "Run again on fewer cores, such as with LOKY_MAX_CPU_COUNT=2."
            ) from None


def _in_order(
    pool: Executor, function: Callable[[T], R], items: Iterable[T], ahead: int
) -> Iterator[R]:
    waiting: deque[Future[R]] = deque()
    for item in items:
        waiting.append(pool.submit(function, item))
        if len(waiting) >= ahead:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()

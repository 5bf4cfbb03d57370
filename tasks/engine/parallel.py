"""`map` over all cores. Results come in order, and only a few are held at a time."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent import futures
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

from s2s.errors import S2SError

T = TypeVar("T")
R = TypeVar("R")


class Workers(NamedTuple):
    pool: Executor
    cores: int


CLUSTER = ContextVar[Workers | None]("cluster", default=None)
"""While it is set, its workers take the place of this machine's processes."""


def cores() -> int:
    from loky import cpu_count  # here and below, because `plan` must not wait for it

    return int(cpu_count())


def across_threads(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """For work inside Arrow or NumPy, which lets other threads run."""
    with futures.ThreadPoolExecutor(count := cores()) as pool:
        yield from _in_order(pool, function, items, count)


def across_processes(function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """For work in Python. Unlike those of `multiprocessing`, loky's never rerun a user's script."""
    if cluster := CLUSTER.get():
        yield from _in_order(cluster.pool, function, items, cluster.cores + 1)
    elif (count := min(cores(), len(items))) < 2:
        yield from map(function, items)
    else:
        with _processes(count, "1", "on fewer cores, such as with LOKY_MAX_CPU_COUNT=2") as pool:
            yield from _in_order(pool, function, items, count + 1)


def side_by_side(
    function: Callable[[int], R], count: int, threads: int, watch: Callable[[], None]
) -> list[R]:
    """`function(rank)` in `count` processes, each of so many threads. If one fails, all end."""
    with _processes(count, str(threads), "with train.micro_batch") as pool:
        ranks = [pool.submit(function, rank) for rank in range(count)]
        while True:
            done, running = futures.wait(ranks, 0.2, futures.FIRST_EXCEPTION)
            watch()
            results = [future.result() for future in ranks if future in done]
            if not running:
                return results


def process_pool(count: int, environment: dict[str, str]) -> Any:
    from loky import ProcessPoolExecutor

    return ProcessPoolExecutor(
        count, initializer=_exit_with, initargs=(os.getpid(),), env=environment
    )


@contextmanager
def _processes(count: int, threads: str, advice: str) -> Iterator[Executor]:
    pool = process_pool(count, {"OMP_NUM_THREADS": threads})
    try:
        yield pool
        pool.shutdown()
    except futures.BrokenExecutor:
        raise S2SError(
            f"A worker process was killed, most likely for lack of memory. Run again {advice}."
        ) from None
    finally:
        pool.shutdown(kill_workers=True)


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


def _exit_with(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()

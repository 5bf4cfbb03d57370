"""Processes of this machine that build long stages side by side, each within its share."""

from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from copy import deepcopy
from dataclasses import replace
from typing import Any, Self

from loky import ProcessPoolExecutor
from loky.process_executor import TerminatedWorkerError

from s2s.errors import S2SError
from s2s.flows.runtime.build import Build
from s2s.flows.runtime.machine import Share
from s2s.tasks.engine.parallel import cores, process_pool
from s2s.tasks.engine.progress import Reporter
from s2s.tasks.engine.relay import Relay
from s2s.tasks.engine.store import Outcome

# Runs a function as a Prefect task, and returns the task's state.
RunAsTask = Callable[[Callable[[], Outcome]], Any]


class WorkerKilledError(S2SError):
    pass


class Workers:
    """A worker is kept for the next stage on the same GPUs, since torch takes seconds to import."""

    def __init__(self) -> None:
        self._idle = defaultdict[tuple[str, ...], list[ProcessPoolExecutor]](list)
        self._started: list[ProcessPoolExecutor] = []
        self._threads = ThreadPoolExecutor(cores())  # each waits for a worker, inside its task
        self._interruption: BaseException | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._interruption = error
        for worker in self._started:
            worker.shutdown(kill_workers=True)
        self._threads.shutdown()

    def submit(self, build: Build, share: Share, report: Reporter, run: RunAsTask) -> "LocalTask":
        build = replace(build, store=deepcopy(build.store))  # another thread pickles it
        for others in self._idle.values() if share.is_alone else ():
            while others:
                others.pop().shutdown(kill_workers=True)
        idle, relay = self._idle[share.gpus], Relay.within(build.store.workspace, report)
        if not idle:
            self._started.append(process_pool(1, {"CUDA_VISIBLE_DEVICES": ",".join(share.gpus)}))
        worker = idle.pop() if idle else self._started[-1]

        def build_there() -> Outcome:
            try:
                outcome: Outcome = worker.submit(
                    build.in_worker, relay.far_end(), share.threads
                ).result()
            except Exception as error:
                if self._interruption:  # so that Prefect ends the task as it does the flow
                    raise self._interruption from None
                worker.shutdown(kill_workers=True)  # which frees all that the stage held
                if isinstance(error, TerminatedWorkerError):
                    raise WorkerKilledError(
                        "its process was killed, most likely for lack of memory. "
                        "Set train.micro_batch, or take a smaller model or beam."
                    ) from None
                raise
            idle.append(worker)
            return outcome

        return LocalTask(self._threads.submit(copy_context().run, run, build_there), relay)


class LocalTask:
    def __init__(self, future: Future[Any], relay: Relay) -> None:
        self._future, self._relay, self.report = future, relay, relay.report

    def done(self) -> bool:
        return self._relay.pass_on_until(self._future.done())

    def state(self) -> Any:
        return self._future.result()

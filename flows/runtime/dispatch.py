"""Starts each stage as a Prefect task: in this process, in a worker, or on a cluster."""

from collections.abc import Callable
from contextlib import ExitStack
from contextvars import Context, copy_context
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Protocol

from prefect import State, Task, get_run_logger
from prefect.cache_policies import NO_CACHE
from prefect.states import Completed

from s2s.flows.runtime import preflight
from s2s.flows.runtime.build import Build
from s2s.flows.runtime.machine import Machine, Share
from s2s.flows.runtime.workers import WorkerKilledError, Workers
from s2s.printable import printable
from s2s.tasks.engine.memory import release_gpu
from s2s.tasks.engine.progress import Reporter
from s2s.tasks.engine.stage import Node
from s2s.tasks.engine.store import Outcome

if TYPE_CHECKING:
    from s2s.flows.runtime.run import Run


class Elsewhere(Protocol):
    """A stage's task that another process is building."""

    report: Reporter

    def done(self) -> bool:
        """Whether it has ended. Also passes on what it has reported since the last call."""

    def state(self) -> State[Any]: ...


class Dispatcher:
    def __init__(self, run: "Run", submit: Callable[..., Elsewhere] | None) -> None:
        """`submit` sends a build to a cluster."""
        self.states: dict[Node, State[Any]] = {}
        self.task_count = 0  # of those whose end Prefect will hear of
        self.running = ExitStack()  # leaving it ends the workers
        self._run, self._submit, self._machine = run, submit, Machine(run.work)
        self._workers: Workers | None = None
        self._contexts: dict[Node, Context] = {}  # of the flow run that each task belongs to
        self._builds: dict[Node, Build] = {}  # of the nodes that are ready
        self._elsewhere: dict[Node, Elsewhere] = {}
        self._full_at: tuple[int, int] | None = None  # nothing fits until this changes

    def spread_out(self) -> bool:
        """Whether systems will run side by side. Call it once their data is prepared."""
        built = [*filter(self._run.is_over, self._run.work.nodes)]
        if not self._submit and self._machine.has_room_for_two(built):
            self._workers = self.running.enter_context(Workers())
        return bool(self._submit or self._workers)

    def admit(self, nodes: list[Node]) -> None:
        """They may start, as tasks of the calling flow."""
        self._contexts.update(dict.fromkeys(nodes, copy_context()))

    @property
    def admitted_systems(self) -> set[str | None]:
        nodes = *self._run.waiting, *self._elsewhere
        return {node.system for node in nodes if node in self._contexts}

    @property
    def is_busy(self) -> bool:
        return bool(self._elsewhere)

    def advance(self) -> bool:
        """Collect the tasks that have ended elsewhere, or else start a stage. False if neither."""
        if ended := [node for node, task in self._elsewhere.items() if task.done()]:
            for node in ended:
                with self._run.isolating(node):
                    self._collect(node, self._elsewhere.pop(node))
            return True
        if self._workers:
            return self._start_what_fits()
        if ready := next(self._run.ready(self._contexts), None):
            with self._run.isolating(ready):
                self._start(self._run.build_of(ready))
            if ready.stage.gpus(ready.settings):
                release_gpu()
        return bool(ready)

    def _collect(self, node: Node, task: Elsewhere) -> None:
        if self._workers:
            self._machine.release(node)
            self._full_at = None
        else:
            self.task_count += 1
        try:
            outcome = (state := task.state()).result().outcome
        except WorkerKilledError:
            if not self._machine.reserve_for(node):
                raise
            task.report.say("its process was killed, so it will start again by itself")
            self._run.waiting.insert(0, node)
        else:
            self.states[node] = state
            self._run.finish(node, outcome, task.report)

    def _start_what_fits(self) -> bool:
        """Short stages that may precede a training come first, so that trainings share evenly."""
        if self._full_at == (moment := (len(self._contexts), len(self._run.waiting))):
            return False
        short, long = list[Build](), list[Build]()
        for node in self._run.ready(self._contexts):
            with self._run.isolating(node):
                build = self._builds[node] = self._builds.get(node) or self._run.build_of(node)
                (long if self._machine.is_long(node) and build.is_needed else short).append(build)
        early = [build for build in short if build.node.phase == "train"]
        for build in (*early, *long, *short):
            with self._run.isolating(build.node):
                share = self._machine.take(build, long) if build in long else None
                if build in long and not share:
                    continue
                self._start(self._builds.pop(build.node), share)
            return True
        self._full_at = moment
        return len(self._run.waiting) < moment[1]  # if one has failed

    def _start(self, build: Build, share: Share | None = None) -> None:
        self._run.waiting.remove(build.node)
        try:
            self._run.begin(build)
            self._contexts[build.node].run(self._start_task, build, share)
        except Exception:
            if share:
                self._machine.release(build.node)
            raise

    def _start_task(self, build: Build, share: Share | None) -> None:
        # Prefect draws an edge from each task whose state is passed in.
        node, upstream = build.node, [self.states[above] for above in build.node.upstream]
        if self._submit and node.stage.gpus(node.settings) and build.is_needed:
            report = self._run.reporter(node, get_run_logger().info)
            self._elsewhere[node] = self._submit(build, report, _as_task, upstream)
            return
        if self._run.work.recipe.sections.needs_gpu and build.is_needed:
            preflight.check_gpus(self._run.work, node)
        logger = get_run_logger()
        report = self._run.reporter(node, lambda line: logger.info(line))

        def run_as_task(work: Callable[[], Outcome]) -> State[Any]:
            def logged_to_the_task() -> Outcome:
                nonlocal logger
                logger = get_run_logger()
                return work()

            state: State[Any] = _as_task(node, logged_to_the_task)(upstream, return_state=True)
            return state

        def build_here() -> Outcome:
            threads = self._machine.threads_here(build)
            self._run.finish(node, outcome := build(report, threads), report)
            return outcome

        self.task_count += 1
        if self._workers and share:
            self._elsewhere[node] = self._workers.submit(build, share, report, run_as_task)
        else:
            self.states[node] = run_as_task(build_here)
            self.states[node].result()  # raises the stage's error


def _as_task(node: Node, build: Callable[[], Outcome]) -> Task[..., Any]:
    def stage(inputs: list[State[Any]]) -> Any:
        result = SimpleNamespace(outcome=build())  # Prefect would walk through a dataclass
        return result if result.outcome.ran else Completed(name="Cached", data=result)

    name = printable(node.id)
    # Prefect's cache is off because it cannot see file contents. The store decides instead.
    options: dict[str, Any] = {"cache_policy": NO_CACHE, "persist_result": False}
    return Task(stage, name=node.stage.name, task_run_name=lambda: name, **options)

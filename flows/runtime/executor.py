"""Runs a plan under Prefect: each phase as a subflow, whose stages the dispatcher starts."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar, copy_context
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from prefect import Flow, State, get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import deployment, flow_run

from s2s.errors import InputError, S2SError
from s2s.flows.graph.work import Work
from s2s.flows.runtime import links, prefect_runs, preflight
from s2s.flows.runtime.dispatch import Dispatcher
from s2s.flows.runtime.main_scores import MainScores
from s2s.flows.runtime.prefect_internals import users_name
from s2s.flows.runtime.results import already_done, report_summary, run_result
from s2s.flows.runtime.score_table import as_markdown, text_scores
from s2s.printable import printable
from s2s.tasks.engine.mlflow.destination import Destination
from s2s.tasks.engine.runs import RunRecord
from s2s.tasks.engine.stage import Node, Phase

if TYPE_CHECKING:
    from s2s.flows.runtime.run import Run

_PREFECT_TAG = "s2s.prefect_flow_run"
_POLL_SECONDS = 0.1
_HANDED_OVER = ContextVar[Work | Callable[[], None] | None]("handed over", default=None)


@contextmanager
def handing_over(work: Work | Callable[[], None]) -> Iterator[None]:
    """The flow called in the block does not plan. It runs this plan, or this part of a run."""
    token = _HANDED_OVER.set(work)  # no parameter, since Prefect stores those on its server
    try:
        yield
    finally:
        _HANDED_OVER.reset(token)


def execute(
    plan: Callable[..., Work], steps: Callable[["Executor"], None], ray: str | None, **scope: Any
) -> dict[str, Any]:
    """Plan, and take `steps` if anything is stale. A subflow builds only its own phase's stages."""
    handed = _HANDED_OVER.get()
    _HANDED_OVER.set(None)  # a plug-in's stage may call a flow of its own
    if callable(handed):
        handed()
        return {}
    with prefect_runs.scheduled_run() as log:
        work = handed or plan(**scope)
        if not handed:  # the command checks before it starts a server
            preflight.check(work, ray)
        result = _run(work, steps, ray)
        if registered := result["registered"]:
            log(registered["outcome"])
    return result


def _run(work: Work, steps: Callable[["Executor"], None], ray: str | None) -> dict[str, Any]:
    pages = Destination.of(work.workspace), prefect_runs.page_unless_own(work.workspace)
    own_name = users_name()

    def link_to_mlflow(record: RunRecord) -> None:
        prefect_runs.show_link(links.as_text(record.name), links.to_mlflow(record, *pages))

    def link_to_prefect(record: RunRecord) -> str:
        return links.to_prefect(str(flow_run.id), own_name or record.name, *pages)

    if record := already_done(work):
        get_run_logger().info("Nothing is stale. %s has the results.", printable(record.name))
        link_to_mlflow(record)
        return run_result(work, record)

    from s2s.flows.runtime.run import started_run  # imports MLflow, which takes seconds

    with ExitStack() as running:
        submit = None
        if ray and not find_spec("prefect_ray"):
            raise InputError("A Ray address needs the extra `ray`: pip install 's2s[ray]'.")
        if ray:
            from s2s.flows.runtime.cluster import joined

            submit = running.enter_context(joined(ray, work))
        marks, is_scheduled = {_PREFECT_TAG: str(flow_run.id)}, deployment.id is not None
        with started_run(work, marks, is_scheduled, link_to_prefect) as run:
            prefect_runs.label(printable(run.record.name), as_tag=bool(own_name))
            link_to_mlflow(run.record)
            prefect_runs.mark_crashed(dead.tags.get(_PREFECT_TAG) for dead in run.dead)
            executor = Executor(run, dispatcher := Dispatcher(run, submit))
            running.callback(executor.await_task_states)
            with dispatcher.running:
                steps(executor)
        return run_result(work, run.record)


class SystemFailedError(S2SError):
    """Fails one system's subflow. The run goes on with the other systems."""


class Executor:
    """Every stage starts in the thread that made this, so that a signal reaches the stage.

    Where other processes build the long stages, each system's subflows have a thread, which only
    waits for their stages.
    """

    def __init__(self, run: "Run", dispatcher: Dispatcher) -> None:
        self._run, self._dispatcher, self._thread = run, dispatcher, threading.current_thread()
        self._subflows: list[str | None] = []
        self._interruption: BaseException | None = None

    def build(self, phase: Phase) -> None:
        """Run a phase's stages in the calling flow. Then raise any failure, or show the scores."""
        if phase == "train":
            self._dispatcher.spread_out()
        self._complete(self._run.unfinished(phase))
        self._run.raise_failures()
        if (record := self._run.record).scores:
            work, scores = self._run.work, record.scores
            main = MainScores(work).table(scores)
            texts = filter(
                None, [record.name, main, report_summary(work, record), text_scores(scores)]
            )
            prefect_runs.show_report(record.recipe, as_markdown("\n\n".join(texts)))

    def call(self, flow: Flow[..., Any], **scope: str) -> None:
        """Run a phase as a subflow, unless this run has none of its stages left."""
        if not (nodes := self._run.unfinished(flow.fn.__name__, **scope)):
            return

        def build() -> None:
            self._subflows.append(flow_run.id)
            self._complete(nodes)
            if cause := self._run.causes(nodes):
                raise SystemFailedError(cause)

        shown = {name: flow_run.parameters[name] for name in ("recipe", "overrides", "workspace")}
        record = self._run.record
        name = printable(f"{'/'.join([record.recipe, *scope.values()])} #{record.number}")
        with handing_over(build), suppress(SystemFailedError):
            flow.with_options(flow_run_name=lambda: name)(**shown, **scope)
        for line in self._run.origins(nodes):  # a subflow's own log is a page further down
            get_run_logger().info("%s", printable(line))

    def call_for_each_system(self, *flows: Flow[..., Any]) -> None:
        """The systems run side by side, or take turns if there is no room or no need for that."""

        def call_all(system: str) -> None:
            for flow in flows:
                self.call(flow, system=system)

        if self._run.systems and self._dispatcher.spread_out():
            self._in_threads(call_all)
        else:
            for system in self._run.systems:
                call_all(system)

    def register(self) -> None:
        """A task but no stage, because its outcome depends on the registry, which no key covers."""

        @task(task_run_name="register", cache_policy=NO_CACHE, persist_result=False)
        def register(inputs: list[State[Any]]) -> None:
            self._run.register()

        if self._run.work.registers_as:
            self._dispatcher.task_count += 1
            states = self._dispatcher.states
            register([state for node, state in states.items() if node.phase == "report"])

    def await_task_states(self) -> None:
        """Prefect also shows each subflow as a task of its caller."""
        count = self._dispatcher.task_count + len(self._subflows)
        prefect_runs.await_tasks([flow_run.id, *self._subflows], count)

    def _in_threads(self, call_all: Callable[[str], None]) -> None:
        """A subflow's own error, as when Prefect is down, waits for the stages under way."""
        systems, dispatcher, errors = self._run.systems, self._dispatcher, list[BaseException]()
        with ThreadPoolExecutor(len(systems)) as pool:
            try:
                live = {name: pool.submit(copy_context().run, call_all, name) for name in systems}
                while live:
                    for system in [name for name, future in live.items() if future.done()]:
                        errors += filter(None, [live.pop(system).exception()])
                    # Stages start in the run's order, so wait for a subflow that is yet to open.
                    are_open = live.keys() <= dispatcher.admitted_systems
                    if are_open and dispatcher.advance():
                        continue
                    if are_open and live and not dispatcher.is_busy:
                        raise errors[0] if errors else AssertionError("no stage can start")
                    time.sleep(_POLL_SECONDS)
                if errors:
                    raise errors[0]
            except BaseException as error:
                self._interruption = error  # the subflows raise it too, so Prefect ends them
                raise

    def _complete(self, nodes: list[Node]) -> None:
        self._dispatcher.admit(nodes)
        for node in nodes:
            while not self._run.is_over(node):
                if self._interruption:
                    raise self._interruption
                if threading.current_thread() is not self._thread:
                    time.sleep(_POLL_SECONDS)
                elif not self._dispatcher.advance():
                    assert self._dispatcher.is_busy, (
                        f"{node.id} depends on a stage of a later phase"
                    )
                    time.sleep(_POLL_SECONDS)

"""One run of a recipe: which stage is next, its record in the store, and its copy in MLflow."""

import uuid
from bisect import insort
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from graphlib import TopologicalSorter
from itertools import takewhile
from time import monotonic

from s2s.errors import InputError, S2SError
from s2s.flows.config.owner import take_name
from s2s.flows.graph.lost_rows import LOST_ROWS, lost_rows
from s2s.flows.graph.official import official_rows, unofficial_ingests
from s2s.flows.graph.work import Work
from s2s.flows.runtime.build import Build
from s2s.flows.runtime.champion import register
from s2s.flows.runtime.mlflow_view import MlflowView
from s2s.flows.runtime.partial_report import partial_report
from s2s.flows.runtime.picks import picked_trials
from s2s.flows.runtime.results import link_models, link_report, report_summary
from s2s.flows.runtime.score_table import text_scores
from s2s.tasks.engine.causes import cause_of
from s2s.tasks.engine.memory import drop_frames
from s2s.tasks.engine.mlflow.destination import Destination
from s2s.tasks.engine.mlflow.tracking import Tracking
from s2s.tasks.engine.progress import Reporter, tell
from s2s.tasks.engine.runs import TOKEN, RunRecord, Runs, StageRecord, latest_runs
from s2s.tasks.engine.stage import Node
from s2s.tasks.engine.store import Outcome, keys_of, library_versions

_RECOVERY = "Finished stages are kept, so fix that and run again."
_MANY_STAGES, _SAVE_SECONDS = 200, 5.0


class Run:
    def __init__(
        self, work: Work, runs: Runs, view: MlflowView, dead: list[RunRecord], is_scheduled: bool
    ) -> None:
        self.work, self.record, self.dead = work, view.record, dead
        self._runs, self._view, self._is_scheduled = runs, view, is_scheduled
        self._outcomes: dict[Node, Outcome] = {}
        self._failures: dict[Node, Exception] = {}
        self._lost: dict[Node, Node] = {}  # to the failed node that it depends on
        self._position = {node.id: index for index, node in enumerate(work.nodes)}
        self._next_save = 0.0
        self._run_names: dict[str, str] = {}  # by id, of as many runs as have been read
        self._unread_runs = latest_runs(work.workspace, self.record.tracking)
        # If the kernel has killed runs for some systems' memory, the others now come first.
        unfinished = takewhile(lambda run: run.status != "FINISHED", runs.newest_first())
        killed_in = {run.building for run in unfinished if run.status == "KILLED"}
        late = {node for node in work.nodes if node.system and node.id in killed_in}
        self.waiting = sorted(work.nodes, key=lambda node: node in late)
        self.systems = _in_running_order(work.nodes, {node.system for node in late})

    def is_over(self, node: Node) -> bool:
        return node in self._outcomes or node in self._lost

    def unfinished(self, phase: str, system: str | None = None) -> list[Node]:
        """A phase's nodes that are yet to run, for one system or all."""
        nodes = (node for node in self.work.nodes if node.phase == phase)
        return [node for node in nodes if system in (None, node.system) and not self.is_over(node)]

    def ready(self, among: Container[Node]) -> Iterator[Node]:
        """The waiting nodes whose inputs are all built, in order."""
        candidates = (node for node in self.waiting if node in among)
        return (node for node in candidates if all(up in self._outcomes for up in node.upstream))

    def build_of(self, node: Node) -> Build:
        store, record = self.work.store, self.record
        available = {up: store.available(self._outcomes[up].manifest) for up in node.upstream}
        inputs, is_forced = store.inputs(node, available), node in self.work.forced
        return Build(store, node, inputs, is_forced, record.run_id, record.number)

    def begin(self, build: Build) -> None:
        if (node := build.node).system:
            self._view.open_system(node.system, self._outcomes)
        self.record.started += dict.fromkeys(keys_of(node, build.inputs))
        self.record.building = node.id
        self._save(node)

    def reporter(self, node: Node, log: Callable[[str], None]) -> Reporter:
        return Reporter(node.id, log, partial(self._view.show_points, node))

    def finish(self, node: Node, outcome: Outcome, report: Reporter) -> None:
        report.say(_last_log_line(outcome, self._origin(outcome)))
        record, result = self.record, outcome.manifest.result
        self._outcomes[node] = outcome
        if outcome.ran:  # perhaps in another process
            self.work.store.built.add(outcome.manifest.key)
        stage = StageRecord.of(node, outcome)
        insort(record.stages, stage, key=lambda stage: self._position[stage.id])
        if result.scores or result.perplexity:
            done = (one for one in self.work.nodes if one in self._outcomes)
            record.set_measurements({one: self._outcomes[one].manifest.result for one in done})
            record.sweeps = picked_trials(self.work, record.scores)
        if official_rows(self.work.recipe.sections.data, node) not in (None, result.rows):
            self._view.mark("unofficial")
        self._save(node)
        self._view.show(node, outcome)
        self._close_if_over(node.system)
        if loss := lost_rows([stage], self._runs):
            self._view.mark(LOST_ROWS, loss)
            if self._is_scheduled:
                raise InputError(
                    f"{self.work.recipe.place}: {loss} Fix its files, or accept the loss with "
                    "one `s2s run` of this recipe by hand."
                )
            report.say(loss)

    def origins(self, nodes: Iterable[Node]) -> list[str]:
        """A line for each of them that is built: why it ran, or which run built it."""
        built = (node for node in nodes if node in self._outcomes)
        return [f"{node.id}: {self._origin(self._outcomes[node])}" for node in built]

    def _origin(self, outcome: Outcome) -> str:
        if outcome.ran:
            return f"ran ({outcome.reason})"
        builder, names = outcome.manifest.built_by, self._run_names
        names[self.record.run_id] = self.record.name
        while builder not in names and (run := next(self._unread_runs, None)):
            names[run.run_id] = run.name
        return f"reused from {names.get(builder, f'MLflow run {builder}')}"

    def _save(self, node: Node) -> None:
        """A corpus of many files has a long record, which is not written again for each file."""
        if node.system or len(self._outcomes) < _MANY_STAGES or monotonic() >= self._next_save:
            self._runs.save(self.record)
            self._next_save = monotonic() + _SAVE_SECONDS

    @contextmanager
    def isolating(self, node: Node) -> Iterator[None]:
        """A system's failure skips only what depends on it. One in shared data ends the run."""
        try:
            yield
        except Exception as error:
            if node.system is None:
                raise
            tell(f"{node.id}: failed: {cause_of(error)}")
            drop_frames(error)
            self._failures[node] = error
            lost = [node, *(below for below in self.waiting if node in below.ancestors())]
            self._lost |= dict.fromkeys(lost, node)
            self.waiting = [other for other in self.waiting if other not in self._lost]
            for system in dict.fromkeys(below.system for below in lost if below.system):
                self._view.open_system(system, self._outcomes)
                self._close_if_over(system)

    def _close_if_over(self, system: str | None) -> None:
        nodes = [node for node in self.work.nodes if node.system == system] if system else []
        if system and all(map(self.is_over, nodes)):
            cause = self.causes(nodes)
            self._view.close_system(system, "FAILED" if cause else "FINISHED", cause)

    def register(self) -> None:
        if cause := self._view.flush():
            raise S2SError(f"{cause} {_RECOVERY}")
        assert self.work.registers_as
        self.record.registration = register(self.work, self.record, self.work.registers_as)
        self._view.mark("s2s.registered", self.record.registration.outcome)

    def raise_failures(self) -> None:
        if not self._failures:
            return
        link_models(self.work, self.record)
        self._report_on_the_rest()
        if self.record.scores:
            tell(f"\n{text_scores(self.record.scores)}\n")
        if page := link_report(self.work, self.record):
            tell(f"{report_summary(self.work, self.record)}\n\nReport: {page}")
        is_input = all(isinstance(error, InputError) for error in self._failures.values())
        raise (InputError if is_input else S2SError)(self.causes(self._failures))

    def _report_on_the_rest(self) -> None:
        failures = {node.system: self.causes([node]) for node in self._lost if node.system}
        if node := partial_report(self.work, failures):
            try:
                self.begin(build := self.build_of(node))
                report = self.reporter(node, lambda line: None)
                self.finish(node, build(report), report)
            except Exception as error:  # the systems' failure is the one to raise
                tell(f"{node.id}: failed: {cause_of(error)}")

    def causes(self, nodes: Iterable[Node]) -> str:
        """Why any of them failed or were skipped: each cause once, under its first node."""
        first: dict[str, Node] = {}
        for node in (self._lost[node] for node in nodes if node in self._lost):
            first.setdefault(cause_of(self._failures[node]), node)
        return " ".join(f"{node.id} failed: {cause}" for cause, node in first.items())


def _in_running_order(nodes: list[Node], late: set[str | None]) -> list[str]:
    """Each system follows those that it builds on. The late ones, and their dependents, go last."""
    bases: dict[str, list[str]] = {}
    for node in nodes:
        if node.system:
            others = [up.system for up in node.upstream if up.system and up.system != node.system]
            bases.setdefault(node.system, []).extend(others)
    order = [*TopologicalSorter(bases).static_order()]
    for system in order:
        if late.intersection(bases[system]):
            late.add(system)
    return sorted(order, key=lambda system: system in late)


@contextmanager
def started_run(
    work: Work, tags: dict[str, str], is_scheduled: bool, link: Callable[[RunRecord], str]
) -> Iterator[Run]:
    """However the block ends, the record gets its status. So does MLflow, now or later.

    `link` gives the run's link to Prefect, once the run has its number.
    """
    work.workspace.create()
    take_name(work.recipe, work.workspace)
    runs, destination = Runs(work.workspace, work.recipe.name), Destination.of(work.workspace)
    with work.workspace.in_use() as lock:
        lock.share()
        tracking = Tracking(destination)
        experiment = tracking.experiment(work.recipe.name)
        dead = [*runs.unsettled()]
        for record in dead:
            record.status = "KILLED" if record.status == "RUNNING" else record.status
            _settle(record, runs, tracking if record.tracking == destination.name else None)

        own = {"s2s.recipe": work.recipe.name, "s2s.version": library_versions()["s2s"]}
        tags = own | {TOKEN: uuid.uuid4().hex} | tags | _data_tags(work)
        with runs.next_number() as number:
            record = RunRecord(
                recipe=work.recipe.name,
                number=number,
                settings=work.recipe.values(),
                tags=tags,
                tracking=destination.name,
                experiment_id=experiment,
                is_whole=work.is_whole,
            )
            runs.save(record)  # first, so that MLflow never has a run that no record knows
            view = MlflowView(work, tracking, record, link(record))
            with _closing(view, runs, tracking):
                view.open()
                yield Run(work, runs, view, dead, is_scheduled)


@contextmanager
def _closing(view: MlflowView, runs: Runs, tracking: Tracking) -> Iterator[None]:
    record = view.record
    try:
        yield
        if cause := view.close("FINISHED", ""):
            raise S2SError(f"{cause} {_RECOVERY}")
    except BaseException as error:
        is_failure = isinstance(error, Exception)
        record.status = "FAILED" if is_failure else "KILLED"
        record.cause = cause_of(error) if is_failure else ""
        with suppress(S2SError, OSError):  # whatever cannot be written now, a later run settles
            runs.save(record)
            view.close(record.status, record.cause)
            _settle(record, runs, tracking)
        raise
    record.status, record.is_settled = "FINISHED", True
    runs.save(record)


def _settle(record: RunRecord, runs: Runs, tracking: Tracking | None) -> None:
    if tracking:
        tracking.close_open_runs(record)
    record.is_settled = True
    runs.save(record)


def _data_tags(work: Work) -> dict[str, str]:
    """Marks a run whose data is not the named corpus as published, so no one compares it so."""
    data = work.recipe.sections.data
    corpus = data.known_corpus
    if corpus is None:
        return {}
    unofficial = unofficial_ingests(data, work.nodes, work.store.raw_digest)
    marks = {"synthetic": corpus.write, "unofficial": unofficial}
    return {"s2s.corpus": corpus.name} | {mark: "true" for mark in marks if marks[mark]}


def _last_log_line(outcome: Outcome, origin: str) -> str:
    manifest, result = outcome.manifest, outcome.manifest.result
    parts = [f"done in {manifest.seconds:.1f} s" if outcome.ran else origin]
    if result.scores:
        parts += [f"{score.metric} {score.value:.2f}" for score in result.scores]
    elif result.rows is not None:
        parts.append(f"{result.rows:,} rows")
    if result.dropped:
        parts.append(f"{result.dropped:,} dropped")
    return ", ".join(parts)

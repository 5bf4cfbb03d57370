"""The one way to define a stage, and the nodes that apply stages to inputs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict

from s2s.tasks.engine.progress import Point, Reporter
from s2s.tasks.engine.sizes import Size, Sizes

WHOLE = "*"
"""The output that stands for all of an artifact's files."""

Phase = Literal["prepare", "train", "evaluate", "report"]


class Settings(BaseModel):
    """A stage's slice of the recipe.

    A setting at its default is left out of the key, so adding one reruns nothing. For the same
    reason, whoever changes a default must raise the stage's version.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Measurement(BaseModel):
    metric: str
    value: float
    signature: str


class Result(BaseModel):
    """What a build returns beside its files. Each file is an output; `outputs` names finer ones."""

    outputs: dict[str, str] = {}
    rows: int | None = None
    dropped: int | None = None
    facts: dict[str, int | float | str] = {}
    scores: list[Measurement] = []
    perplexity: Measurement | None = None  # on the validation set


@dataclass(frozen=True)
class Input:
    path: Path  # a file, or the folder of an artifact
    digest: str  # of the content that the stage reads there
    title: str  # what to call it in a reason
    origin: str = ""  # the raw files whose lines it holds
    # What its build returned. No key covers these, so they may only be shown.
    result: Result = field(default_factory=Result)
    curves: Sequence[Point] = ()


@dataclass(frozen=True)
class Job:
    """One build. The stage writes into `folder`, which the store then publishes."""

    inputs: Mapping[str, Input]
    folder: Path
    work: Path  # outlives a crash; exists only for a stage with `resume_settings`
    report: Reporter
    run_number: int | None = None  # of the run that builds it. No key covers it

    def path(self, name: str) -> Path:
        return self.inputs[name].path

    def parts(self, name: str) -> list[Input]:
        """The inputs `name/0`, `name/1` and so on."""
        return [value for key, value in self.inputs.items() if key.startswith(f"{name}/")]

    def paths(self, name: str) -> list[Path]:
        return [part.path for part in self.parts(name)]

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder for what does not fit in memory. It is on the workspace's disk."""
        with TemporaryDirectory(dir=self.folder) as folder:
            yield Path(folder)


S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Stage(Generic[S]):
    name: str
    version: int | str  # raise it when equal inputs and settings would give another output
    build: Callable[[Job, S], Result]
    # Outputs that depend on only some inputs. It lets `plan` see past a stale stage.
    output_dependencies: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # Outputs that do not depend on some settings, for the same purpose.
    unread_settings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # Builds that differ only in when they stop share a work folder, keyed by these settings.
    resume_settings: Callable[[S], S] | None = None
    # How many threads the build in a work folder began with, since rounding depends on that.
    kept_threads: Callable[[Path], int] = lambda work: 0
    # The folder of a system's MLflow run that shows the artifact's files.
    shown_in: str | None = None
    # How many GPUs a build takes. On a cluster, one that takes none stays with the flow.
    gpus: Callable[[S], int] = lambda settings: 0
    # What a build will take, from its inputs' own estimates. `plan` adds these up.
    size: Callable[[S, Sizes], Size] = lambda settings, inputs: Size()

    def with_plugins(self, plugins: set[str]) -> "Stage[S]":
        """Their names and versions join its version, and so its keys."""
        version = " + ".join([str(self.version), *sorted(plugins)])
        return replace(self, version=version) if plugins else self


@dataclass(frozen=True)
class Use:
    """Some outputs of another node. Only their digests enter the user's key."""

    node: "Node"
    outputs: tuple[str, ...] = (WHOLE,)


@dataclass(frozen=True, eq=False)
class Node:
    stage: Stage[Any]
    label: str
    settings: Settings
    inputs: Mapping[str, Path | Use]
    origin: str = ""  # the raw files whose lines it holds
    dataset: str | None = None  # set where raw data enters: the split or test set
    system: str | None = None
    test_set: str | None = None
    beam: int | None = None

    @property
    def id(self) -> str:
        return f"{self.stage.name}:{self.label}"

    @property
    def phase(self) -> Phase:
        """The flow that runs it. One stage, such as `encode`, may be shared or a system's own."""
        if self.system:
            return "evaluate" if self.test_set else "train"
        return "report" if self.stage.name == "report" else "prepare"

    @property
    def upstream(self) -> list["Node"]:
        uses = (use.node for use in self.inputs.values() if isinstance(use, Use))
        return list(dict.fromkeys(uses))

    def parts(self, name: str) -> list["Node"]:
        """The nodes behind the input `name`, or behind `name/0`, `name/1` and so on."""
        named = (use for key, use in self.inputs.items() if key.partition("/")[0] == name)
        return [use.node for use in named if isinstance(use, Use)]

    def ancestors(self) -> set["Node"]:
        return with_ancestors(self.upstream)


def with_ancestors(nodes: Iterable[Node]) -> set[Node]:
    """The nodes and all that they depend on. Each is visited once."""
    found = newest = set(nodes)
    while newest := {above for node in newest for above in node.upstream} - found:
        found |= newest
    return found


def parts(name: str, nodes: Sequence[Node], outputs: tuple[str, ...]) -> dict[str, Use]:
    """The inputs `name/0`, `name/1` and so on."""
    return {f"{name}/{index}": Use(node, outputs) for index, node in enumerate(nodes)}

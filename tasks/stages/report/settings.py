"""The report's settings. They name its inputs by their nodes' ids."""

from pydantic import Field

from s2s.tasks.engine.stage import Settings


class InputNode(Settings):
    id: str
    stage: str
    label: str
    is_training: bool = False  # whether it holds raw training rows


class Decoded(Settings):
    decode: str
    score: str
    system: str
    family: str  # the system's name without its seed
    test_set: str
    beam: int
    rows: tuple[str, ...]  # the inputs that hold the set
    pretokenized: bool
    exact: str = ""  # the same decode without `fast`


class ClaimTest(Settings):
    says: str
    better: str  # a family, or a sweep for its pick
    than: str
    test_set: str
    metric: str = ""
    beam: int = 0  # 0: the widest
    than_beam: int = 0
    obstacle: str = ""  # why it cannot be tested


class Published(Settings):
    paper: str
    name: str
    system: str
    test_set: str
    beam: int
    metric: str
    value: float
    obstacle: str  # why the run's score does not compare with it
    datasets: tuple[str, ...]  # the inputs that the run's score depends on


class Sweep(Settings):
    name: str
    trials: dict[str, dict[str, bool | int | float | str]]  # each one's swept settings, by family


class ReportSettings(Settings):
    title: str
    description: str
    is_synthetic: bool
    is_unofficial: bool
    official_rows: dict[str, int]  # for the inputs whose corpus has no checksums
    inputs: tuple[InputNode, ...]
    decodes: tuple[Decoded, ...]
    caveats: tuple[str, ...]  # about systems, for wherever their scores stand
    claims: tuple[ClaimTest, ...]
    published: tuple[Published, ...]
    self_attending: dict[str, str]  # each such system's package
    band: int | None  # of source lengths
    sweeps: tuple[Sweep, ...] = ()
    limits: dict[str, int] = Field(default_factory=dict)  # each family's own on training rows
    failures: dict[str, str] = Field(default_factory=dict)  # why each missing system is missing

"""What the report is told beside its inputs, which go by their nodes' ids."""

from s2s.tasks.engine.stage import Settings


class Decoded(Settings):
    system: str
    family: str  # the system's name without its seed
    test_set: str
    beam: int
    rows: tuple[str, ...]  # the inputs that hold the set
    pretokenized: bool

    @property
    def label(self) -> str:
        return f"{self.system}/{self.test_set}/beam{self.beam}"


class ClaimTest(Settings):
    says: str
    better: str
    than: str
    test_set: str
    metric: str = ""
    beam: int = 0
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
    datasets: tuple[str, ...]  # the inputs that the run's score rests on


class ReportSettings(Settings):
    title: str
    description: str
    is_synthetic: bool
    is_unofficial: bool
    official_rows: dict[str, int]  # for the inputs whose corpus has no checksums
    decodes: tuple[Decoded, ...]
    claims: tuple[ClaimTest, ...]
    published: tuple[Published, ...]
    self_attending: tuple[str, ...]
    band: int | None  # of source lengths

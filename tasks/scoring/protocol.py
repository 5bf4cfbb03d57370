"""What a scoring protocol is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from s2s.tasks.scoring.tally import Tally


@dataclass(frozen=True)
class Score:
    value: float
    """From 0 to 100."""
    signature: str
    """How it was computed. Scores compare only if their signatures and test sets are the same."""


@dataclass(frozen=True)
class Tallied(Score):
    tally: Tally


@dataclass(frozen=True)
class Extra:
    """A metric that needs something the user may not have installed."""

    measure: Callable[[Sequence[str], Sequence[Sequence[str]]], Tallied]
    # How to get what is missing, or None. It must be quick, because `plan` asks.
    missing: Callable[[], str | None]


@dataclass(frozen=True)
class Protocol:
    # From the outputs, and each output's own references, to a score for each metric but the extras.
    measure: Callable[[Sequence[str], Sequence[Sequence[str]]], dict[str, Tallied]]
    metrics: tuple[str, ...]  # those that may choose a checkpoint, the main one first
    reads_tokens: bool  # whether it expects tokenized text
    traits: tuple[str, ...] = ()  # further metrics, which describe more than judge
    extras: Mapping[str, Extra] = field(default_factory=dict)
    pooled: "Protocol | None" = None  # its form for rows pooled by source, if it has one
    # From a metric's name, one output and its references. Set if a corpus scores its rows' mean.
    of_row: Callable[[str, str, Sequence[str]], float] | None = None
    # Further scores in a run, from the outputs and their sources.
    of_sources: Callable[[Sequence[str], Sequence[str]], dict[str, Tallied]] | None = None

    def missing_extras(self) -> dict[str, str]:
        """For each extra that cannot be measured here, a message that says how to get it."""
        return {name: hint for name, extra in self.extras.items() if (hint := extra.missing())}

    def available_extras(self) -> tuple[str, ...]:
        missing = self.missing_extras()
        return tuple(name for name in self.extras if name not in missing)

    def measure_all(
        self, outputs: Sequence[str], references: Sequence[Sequence[str]], extras: Sequence[str]
    ) -> dict[str, Tallied]:
        """What `measure` gives, then the extras named."""
        scores = self.measure(outputs, references)
        return scores | {name: self.extras[name].measure(outputs, references) for name in extras}

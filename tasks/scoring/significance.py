"""Bootstrap intervals for scores and paired differences, with the variance between seeds."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from s2s.tasks.scoring.protocols import direction
from s2s.tasks.scoring.tally import Floats, Tally

SAMPLES = 1000
_AT_ONCE = 50  # samples


class Interval(NamedTuple):
    """A value, with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Estimate:
    """One training's score, on the whole set and on each sample of it."""

    value: float
    samples: Floats
    units: int  # how many things each sample draws

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.samples - other.samples, self.units)

    @property
    def interval(self) -> Interval:
        return Interval(self.value, *np.quantile(self.samples, [0.025, 0.975]).tolist())


def estimates(scored: Sequence[tuple[float, Tally]], sources: NDArray[np.int64]) -> list[Estimate]:
    """Estimate every score on the same bootstrap samples, which pairs them.

    Rows with one source are drawn together, because a context's questions are correlated.
    """
    _, unit_of = np.unique(sources, return_inverse=True)
    units, draw = int(unit_of.max()) + 1, np.random.default_rng(0)
    counts = np.hstack([tally.counts for _, tally in scored])
    sums = []
    for _ in range(SAMPLES // _AT_ONCE):
        picks = draw.integers(units, size=(_AT_ONCE, units))
        times = np.stack([np.bincount(sample, minlength=units) for sample in picks])
        sums.append(times[:, unit_of] @ counts)
    ends = np.cumsum([tally.counts.shape[1] for _, tally in scored])
    return [
        Estimate(value, tally.values(own), units)
        for (value, tally), own in zip(scored, np.hsplit(np.vstack(sums), ends[:-1]), strict=True)
    ]


def difference(first: Sequence[Estimate], second: Sequence[Estimate] = ()) -> Interval:
    """The mean of `first` less that of `second`. Each holds one system's trainings.

    The variance is that between samples of the rows, plus that between each side's trainings, and
    the interval is Student's with Satterthwaite's degrees of freedom.
    """
    from scipy.special import stdtrit  # `plan` does not need it, and `scipy.stats` takes a second

    sides = [(1, first), (-1, second)] if second else [(1, first)]
    value = sum(sign * float(np.mean([seed.value for seed in side])) for sign, side in sides)
    if (units := first[0].units) < 2:
        return Interval(value, -inf, inf)
    samples = sum(sign * np.mean([seed.samples for seed in side], 0) for sign, side in sides)
    variance = float(np.var(samples, ddof=1)) * units / (units - 1)
    denominator = variance**2 / (units - 1)  # of the degrees of freedom
    for side in (side for _, side in sides if len(side) > 1):
        between = float(np.var([seed.value for seed in side], ddof=1))
        # Trainings differ row by row too, and the samples have counted that part already.
        centred = [seed.samples - seed.samples.mean() for seed in side]
        by_row = float(np.var(centred, 0, ddof=1).mean())
        variance += max(0, between - by_row) / len(side)
        denominator += (between / len(side)) ** 2 / (len(side) - 1) if between > by_row else 0
    margin = float(stdtrit(variance**2 / denominator, 0.975)) * sqrt(variance) if denominator else 0
    return Interval(value, value - margin, value + margin)


def lead(found: Interval, metric: str) -> int:
    """1 if the first side is surely better, -1 if it is surely worse, and otherwise 0."""
    return direction(metric) * ((found.low > 0) - (found.high < 0))

"""`s2s compare`: paired differences between two runs, on the rows that both have."""

import json
from argparse import ArgumentParser, Namespace
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s2s.errors import InputError
from s2s.flows.runtime.score_table import aligned
from s2s.flows.runtime.stored_runs import NAMING, StoredRun
from s2s.tasks.engine.manifest import few
from s2s.tasks.engine.progress import tell
from s2s.tasks.engine.stage import Measurement
from s2s.tasks.engine.workspace import Workspace
from s2s.tasks.scoring.rouge import as_printed
from s2s.tasks.scoring.scored_rows import FILE, ScoredRows
from s2s.tasks.scoring.significance import difference, estimates, lead
from s2s.tasks.stages.report.summary import ONE_SEED, for_json, search_name, with_interval

_VERDICTS = {1: "A is better", -1: "B is better", 0: "undecided"}


@dataclass(frozen=True)
class _Training:
    rows: ScoredRows
    scores: dict[str, Measurement]  # by metric

    def value_on(self, rows: ScoredRows, metric: str) -> float:
        """What a run on just these of its rows would give."""
        score, is_whole = self.scores[metric], len(rows.rows) == len(self.rows.rows)
        return score.value if is_whole else as_printed(score.signature, rows.tallies[metric])


_Trainings = dict[tuple[str, int], list[_Training]]
_Scored = dict[str, _Trainings]
"""By system, and then by test set and beam: a training for each seed."""


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    for name in "AB":
        add(name.lower(), metavar=name, help=NAMING)
    add("--json", action="store_true", help="print the result as one JSON object")


def compare(arguments: Namespace) -> None:
    workspace = Workspace.existing(arguments.workspace)
    runs = [StoredRun.named(name, workspace) for name in (arguments.a, arguments.b)]
    first, second = map(_scored, runs)
    names = [(system, system) for system in first if system in second]
    if len(first) == len(second) == 1:
        names = [*zip(first, second, strict=True)]
    if not names:
        raise InputError("The runs have no system in common. Name one in each, as in RUN:SYSTEM.")
    for side, systems in zip("AB", (first, second), strict=True):
        if alone := [name for name in systems if not any(name in pair for pair in names)]:
            tell(f"Only {side} has {few(alone)}")
    found = [
        {"a": a, "b": b, "test_set": name, "beam": max(beams), "beams": beams, **row}
        for a, b in names
        for name, beams in _pairings(first[a], second[b], is_one_system=a == b)
        for row in _differences(
            first[a][name, beams[0]], second[b][name, beams[1]], f"{a} on {name}"
        )
    ]
    if not found:
        raise InputError(
            "The runs share no set, beam, rows and protocol. Score both on the same data alike."
        )
    if arguments.json:
        print(json.dumps({"comparisons": [*map(for_json, found)]}))
    else:
        print(_text(found, *(run.record.name for run in runs)))


def _scored(run: StoredRun) -> _Scored:
    scored = _Scored()
    for one in run.scored():
        if not ((folder := run.folder(one.node("score"))) / FILE).is_file():
            raise InputError(f"{run.name} has no scores for single rows. Run it again.")
        training = _Training(ScoredRows.load(folder), {score.metric: score for score in one.scores})
        name = one.system if one.system == run.system else one.family
        scored.setdefault(name, defaultdict(list))[one.test_set, one.beam].append(training)
    sweeps = {} if run.system else run.record.sweeps
    return scored | {name: scored[one.picked] for name, one in sweeps.items() if one.picked}


def _pairings(
    a: _Trainings, b: _Trainings, is_one_system: bool
) -> Iterator[tuple[str, tuple[int, int]]]:
    """Like widths. As in a claim, a system that does not search stands against every width."""
    searches = [is_one_system or any(beam > 1 for _, beam in side) for side in (a, b)]
    for test_set, beam in a | b:
        beams = beam if searches[0] else 1, beam if searches[1] else 1
        if (test_set, beams[0]) in a and (test_set, beams[1]) in b:
            yield test_set, beams


def _differences(a: list[_Training], b: list[_Training], who: str) -> Iterator[dict[str, Any]]:
    shared = _shared_rows(a[0].rows.rows, b[0].rows.rows)
    if len(shared[1]) == len(b[0].rows.rows) < len(a[0].rows.rows):
        shared = [rows[np.argsort(shared[1])] for rows in shared]  # ROUGE depends on their order
    is_scored = next(iter(a[0].rows.tallies.values())).counts[shared[0]].any(1)
    if not is_scored.any():
        tell(f"{who} is left out: the runs have other rows")
        return
    if not a[0].scores.keys() & b[0].scores.keys():
        tell(f"{who} is left out: the runs have other protocols")
    sides = zip((a, b), shared, strict=True)
    taken = [(seed, seed.rows.take(rows)) for side, rows in sides for seed in side]
    for metric in (metric for metric in a[0].rows.tallies if metric in b[0].scores):
        if (ours := a[0].scores[metric].signature) != (theirs := b[0].scores[metric].signature):
            tell(f"{metric} of {who} is left out: A has {ours}, and B has {theirs}")
            continue
        scored = [(seed.value_on(rows, metric), rows.tallies[metric]) for seed, rows in taken]
        found = estimates(scored, taken[0][1].sources)
        first, second = found[: len(a)], found[len(a) :]
        interval = difference(first, second)
        yield {
            "metric": metric,
            "rows": int(is_scored.sum()),
            "seeds": min(len(a), len(b)),
            "value_a": fmean(seed.value for seed in first),
            "value_b": fmean(seed.value for seed in second),
            **dict(zip(("difference", "low", "high"), interval, strict=True)),
            "verdict": _VERDICTS[lead(interval, metric)],
        }


def _shared_rows(*sides: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    """Each side's indexes of the rows that both have. Equal rows are paired in their order."""
    places = []
    for checksums in sides:
        seen, own = Counter[int](), {}
        for index, checksum in enumerate(checksums.tolist()):
            seen[checksum] += 1
            own[checksum, seen[checksum]] = index
        places.append(own)
    shared = [key for key in places[0] if key in places[1]]
    return [np.array([own[key] for key in shared], np.int64) for own in places]


def _text(found: list[dict[str, Any]], a: str, b: str) -> str:
    rows = [
        [
            " − ".join(dict.fromkeys([row["a"], row["b"]])),
            row["test_set"],
            " − ".join(map(search_name, dict.fromkeys(row["beams"]))),
            *(row["metric"], row["verdict"]),
            *(f"{row['rows']:,}", f"{row['value_a']:.2f}", f"{row['value_b']:.2f}"),
            with_interval(row["difference"], row["low"], row["high"]),
        ]
        for row in found
    ]
    header = ["system", "test set", "search", "metric", "verdict", "rows", "A", "B", "A − B, 95%"]
    note = ["", ONE_SEED] if any(row["seeds"] < 2 for row in found) else []
    return "\n".join(
        [f"A is {a}, and B is {b}. A difference is A − B.", "", *aligned([header, *rows], 5), *note]
    )

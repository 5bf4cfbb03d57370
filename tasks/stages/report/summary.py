"""The report's summary in plain text, and the wording that the page and commands share."""

from collections.abc import Sequence
from math import isfinite, isnan

from s2s.tasks.stages.report import Row
from s2s.tasks.systems.api import served_beam

ONE_SEED = (
    "With one seed, intervals allow for the choice of test rows but not for the variance between "
    "seeds. `seeds: [1, 2, 3]` adds that."
)


def for_json(row: Row) -> Row:
    """JSON has no NaN."""
    missing = [name for name, cell in row.items() if isinstance(cell, float) and not isfinite(cell)]
    return row | dict.fromkeys(missing)


def with_interval(value: float, low: float, high: float) -> str:
    if isnan(value):
        return ""
    return f"{value:+.2f} " + (f"[{low:+.2f}, {high:+.2f}]" if isfinite(low) else "[too few rows]")


def sides(claim: Row) -> str:
    if claim["better"] != claim["than"] and claim["beam"] == claim["than_beam"]:
        return f"{claim['better']} − {claim['than']}, {search_name(claim['beam'])}"
    better, than = search_name(claim["beam"]), search_name(claim["than_beam"])
    return f"{claim['better']} ({better}) − {claim['than']} ({than})"


def search_name(beam: int) -> str:
    return "greedy" if beam == 1 else f"beam {beam}"


def overlap_notes(scores: Sequence[Row]) -> list[str]:
    """What must be said beside scores about rows that were trained on."""
    notes = []
    for row in scores:
        system, where, trained_on = row["system"], row["test_set"], _rows(row["trained_on"])
        if row["left_out"]:
            left_out = _rows(row["left_out"])
            notes.append(f"{where}: {left_out} left out, which a continued model was trained on.")
        if row["trained_on"] is None:
            notes.append(f"{system} continues a model whose training rows are not known.")
        elif row["trained_on"]:
            notes.append(
                f"{where}: the score of {system} includes {trained_on} that it was trained on."
            )
    return [*dict.fromkeys(notes)]


def overlap_of(claim: Row) -> str:
    """`overlap_notes` in short, to follow a verdict."""
    parts = [f"{_rows(claim['left_out'])} left out"] * bool(claim["left_out"])
    if claim["trained_on"] != 0:
        parts.append(f"{_rows(claim['trained_on'] or 'unknown')} trained on")
    return "".join(f"; {part}" for part in parts)


def _rows(count: int | str) -> str:
    return "1 row" if count == 1 else f"{count} rows"


def summary(
    claims: Sequence[Row], beams: Sequence[Row], fast: Sequence[Row], test_sets: Sequence[str]
) -> str:
    """Every claim, and on the first set the gain of each served beam and the cost of `fast`."""
    lines = []
    widths: dict[str, dict[int, Row]] = {}
    for row in (row for row in beams if row["test_set"] == test_sets[0]):
        widths.setdefault(row["system"], {})[row["beam"]] = row
    served = (own[served_beam(own)] for own in widths.values())
    if gains := [row for row in served if not isnan(row["gain"])]:
        lines.append(f"Beam against greedy on {test_sets[0]}, with 95% paired intervals:")
        width = max(len(row["system"]) for row in gains)
        for row in gains:
            gain = with_interval(row["gain"], row["low"], row["high"])
            lines.append(f"  {row['system']:{width}}  beam {row['beam']}: {row['metric']} {gain}")
    if costs := [row for row in fast if row["test_set"] == test_sets[0]]:
        lines.append(f"The fast search against the exact one on {test_sets[0]}:")
        width = max(len(row["system"]) for row in costs)
        for row in costs:
            change = with_interval(row["change"], row["low"], row["high"])
            speed = "" if isnan(row["speed_up"]) else f", about {row['speed_up']:.1f} times as fast"
            found = f"{row['metric']} {change}{speed}"
            lines.append(f"  {row['system']:{width}}  {search_name(row['beam'])}: {found}")
    lines += ["Claims:"] * bool(claims)
    for claim in claims:
        found = with_interval(claim["difference"], claim["low"], claim["high"])
        compared = f"{sides(claim)}, on {claim['test_set']}: {claim['metric']} {found}"
        detail = (claim["obstacle"] or compared) + overlap_of(claim)
        says = "".join(char if char.isprintable() else " " for char in claim["says"])
        lines += [f"  {claim['verdict']:12}  {says}", f"  {'':12}  {detail}"]
    return "".join(f"{line}\n" for line in lines)

"""The tables of scores, of one search against another, of claims and of published figures."""

from collections.abc import Iterator, Mapping
from math import ceil, isnan, nan
from statistics import fmean

import pandas as pd

from s2s.data_specs.published import PERPLEXITY
from s2s.tasks.engine.stage import Input
from s2s.tasks.scoring.protocols import EXACT
from s2s.tasks.scoring.questions import repeats_a_word
from s2s.tasks.scoring.scripts import countable, cut_characters, has_clauses
from s2s.tasks.scoring.significance import difference, lead
from s2s.tasks.stages.report import Row
from s2s.tasks.stages.report.evidence import NOTHING, Evidence, Outputs, paired
from s2s.tasks.stages.report.settings import ClaimTest, Published

_VERDICTS = {1: "holds", -1: "contradicted", 0: "undecided"}
_NO_ROWS = "The set has no rows"
_TIMED_SECONDS = 3
_BANDS = 8  # about so many, where the recipe gives no width


def _place(outputs: Outputs) -> Row:
    return outputs.of.model_dump(include={"system", "test_set", "beam"})


def scores(evidence: Evidence) -> Iterator[Row]:
    for outputs in evidence.all:
        signatures = {score.metric: score.signature for score in outputs.score.result.scores}
        for metric, estimate in outputs.estimates.items():
            yield _place(outputs) | {
                "metric": metric,
                **estimate.interval._asdict(),
                "rows": int(outputs.is_scored.sum()),
                **outputs.overlap,
                "signature": signatures[metric],
            }


def beams(evidence: Evidence) -> Iterator[Row]:
    """A row for each width of each system that has several. Figures are means over its seeds."""
    for test_set in evidence.test_sets:
        for widths in (widths for widths in evidence.by_system(test_set) if len(widths) > 1):
            family, metric = widths[0].of.family, widths[0].main_metric
            greedy = evidence.seeds_of(family, test_set, 1)
            for first in widths:
                seeds, gain = evidence.seeds_of(family, test_set, first.of.beam), NOTHING
                if greedy and first.of.beam > 1:
                    gain = paired(seeds, greedy, metric)
                yield _place(first) | {
                    "system": family,
                    "metric": metric,
                    "value": fmean(seed.estimates[metric].value for seed in seeds),
                    **dict(zip(("gain", "low", "high"), gain, strict=True)),
                    "seeds": len(seeds),
                    **pd.DataFrame(map(_traits, seeds)).apply(fmean),
                }


def fast(evidence: Evidence) -> Iterator[Row]:
    """What `decode.fast` changes, for each width of each system that has it."""
    for test_set in evidence.test_sets:
        for first in (x for widths in evidence.by_system(test_set) for x in widths if x.of.exact):
            seeds = evidence.seeds_of(first.of.family, test_set, first.of.beam)
            metric = first.main_metric
            change = difference([x.estimates[metric] - x.estimates[metric + EXACT] for x in seeds])
            yield _place(first) | {
                "system": first.of.family,
                "metric": metric,
                **dict(zip(("change", "low", "high"), change, strict=True)),
                "speed_up": fmean(_speed_up(x.decode, evidence.inputs[x.of.exact]) for x in seeds),
            }


def _speed_up(fast: Input, exact: Input) -> float:
    """NaN unless both had the same threads, and took long enough for start-up not to count."""
    rate, exact_rate = (float(x.result.facts["sentences_per_second"]) for x in (fast, exact))
    is_alike = fast.result.facts["threads"] == exact.result.facts.get("threads")
    is_long = (exact.result.rows or 0) / exact_rate >= _TIMED_SECONDS
    return rate / exact_rate if is_alike and is_long else nan


def _traits(outputs: Outputs) -> dict[str, float]:
    # In a script without spaces, characters stand for words on both sides.
    is_cut = has_clauses([reference for row in outputs.references for reference in row])

    def length(text: str) -> int:
        return len((cut_characters(text) if is_cut else text).split())

    texts, facts = outputs.texts, outputs.decode.result.facts
    return {
        "seconds": len(texts) / float(facts["sentences_per_second"]),
        "words": (words := fmean(map(length, texts))),
        "reference_words": fmean(fmean(map(length, row)) for row in outputs.references if row),
        "repeats": 100 * fmean(map(repeats_a_word, texts)),
        "unknown": 100 * fmean(text.count("<unk>") for text in texts) / (words or 1),
        "log_prob": float(facts.get("mean_log_prob", nan)),
    }


def claims(evidence: Evidence, picks: Mapping[str, str]) -> Iterator[Row]:
    """`picks` has the trial that each sweep's name stands for."""
    for given in evidence.settings.claims:
        claim = given if given.obstacle else _resolved(given, evidence, picks)
        better = evidence.seeds_of(claim.better, claim.test_set, claim.beam)
        than = evidence.seeds_of(claim.than, claim.test_set, claim.than_beam)
        obstacle = claim.obstacle.partition(". ")[0] or ("" if better and than else _NO_ROWS)
        found = NOTHING if obstacle else paired(better, than, claim.metric)
        overlaps = [] if obstacle else [outputs.overlap for outputs in (*better, *than)]
        trained_on = [overlap["trained_on"] for overlap in overlaps]
        yield claim.model_dump(exclude={"obstacle"}) | {
            "verdict": "not tested" if obstacle else _VERDICTS[lead(found, claim.metric)],
            **dict(zip(("difference", "low", "high"), found, strict=True)),
            "seeds": max(len(better), len(than)),
            "obstacle": obstacle,
            "trained_on": None if None in trained_on else max(trained_on, default=0),
            "left_out": max((overlap["left_out"] for overlap in overlaps), default=0),
        }


def _resolved(claim: ClaimTest, evidence: Evidence, picks: Mapping[str, str]) -> ClaimTest:
    """With a family and a beam on each side, or else with the obstacle that the run has met."""
    sides: Row = {}
    for side, width in (("better", "beam"), ("than", "than_beam")):
        name = getattr(claim, side)
        family = sides[side] = picks.get(name, name)
        beams = [outputs.of.beam for outputs in evidence.widths(family, claim.test_set)]
        sides[width] = getattr(claim, width) or max(beams, default=0)
        if family not in evidence.families and evidence.settings.failures:
            sides["obstacle"] = f"`{name}` failed"
        elif beams and sides[width] not in beams:
            sides["obstacle"] = f"`{family}` is not decoded with beam {sides[width]}"
    return claim.model_copy(update=sides)


def published(evidence: Evidence) -> Iterator[Row]:
    """The run's own score stands beside a figure only if it compares."""
    for figure in evidence.settings.published:
        own = nan if figure.obstacle else _measured(evidence, figure)
        is_odd = isnan(own) or evidence.odd_sizes & set(figure.datasets)
        obstacle = figure.obstacle or ("other data" if is_odd else "")
        yield figure.model_dump(exclude={"datasets", "obstacle"}) | {
            "comparable": not obstacle,
            "obstacle": obstacle,
            "measured": nan if obstacle else own,
        }


def _measured(evidence: Evidence, figure: Published) -> float:
    if figure.metric == PERPLEXITY:
        trained = evidence.inputs.get(f"train:{figure.system}")
        return trained.result.perplexity.value if trained and trained.result.perplexity else nan
    seeds = evidence.seeds_of(figure.system, figure.test_set, figure.beam)
    return seeds[0].estimates[figure.metric].value if seeds else nan


def by_length(evidence: Evidence) -> Iterator[Row]:
    for test_set in evidence.test_sets:
        for *_, widest in evidence.by_system(test_set):
            sources = countable([source.text for source in widest.sources])
            lengths = pd.Series([max(1, len(source.split())) for source in sources])
            width = evidence.settings.band or ceil(lengths.quantile(0.99) / _BANDS)
            scored = lengths[widest.is_scored]
            for least, band in scored.groupby(scored - (scored - 1) % width):
                yield _place(widest) | {
                    "metric": widest.main_metric,
                    "least_words": least,
                    "most_words": least + width - 1,
                    "rows": len(band),
                    "value": widest.rows.tallies[widest.main_metric].value(band.index.to_numpy()),
                }

"""The tables on the data and on training, from what those stages told."""

from collections.abc import Iterator

import numpy as np

from s2s.s2s_models.ragged import Ragged
from s2s.tasks.engine.stage import Input, Job
from s2s.tasks.stages.report.findings import Row
from s2s.tasks.text.vocabulary import SIDES

_MOST_ROWS = 1_000_000  # an even sample of so many gives the lengths' median


def _of(job: Job, *stages: str) -> Iterator[tuple[str, Input]]:
    return ((name, x) for name, x in job.inputs.items() if name.partition(":")[0] in stages)


def rows(job: Job) -> Iterator[Row]:
    for name, x in _of(job, "ingest", "clean", "select", "subset"):
        counts = {k.partition("/")[2]: n for k, n in x.result.facts.items() if "dropped/" in k}
        yield {
            "stage": name,
            "files": x.origin,
            "kept": x.result.rows,
            "dropped": x.result.dropped,
            "reasons": "; ".join(f"{reason}: {count:,}" for reason, count in counts.items()),
        }


def lengths(job: Job) -> Iterator[Row]:
    for name, x in _of(job, "encode"):
        for side in SIDES:
            column = Ragged.open(x.path, side)
            sample = column.lengths(np.arange(0, len(column), len(column) // _MOST_ROWS + 1))
            yield {
                "set": name.partition(":")[2],
                "side": side,
                "tokens": int(column.offsets[-1]),
                "mean": float(column.offsets[-1] / len(column)),
                "median": float(np.median(sample)),
                "percentile_95": float(np.quantile(sample, 0.95)),
                "unknown": 100 * float(x.result.facts[f"{side}_unknown_rate"]),
            }


def overlap(job: Job) -> Iterator[Row]:
    for _, found in _of(job, "overlap"):
        for key, count in found.result.facts.items():
            yield {"set": key.removesuffix("/rows"), "rows_in_training": count}


def curves(job: Job) -> Iterator[Row]:
    for name, trained in _of(job, "train"):
        for step, values in trained.curves:
            for curve, value in values.items():
                yield {
                    "system": name.partition(":")[2],
                    "step": step,
                    "curve": curve,
                    "value": value,
                }

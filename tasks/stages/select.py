"""Keep the training pairs that are most like a domain (Axelrod, He and Gao 2011).

A pair's difference is its cross-entropy under a language model of the domain, less that under one
of the training set, summed over both sides. The lowest are kept.
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from s2s.data_specs.schemas import DIFFERENCE
from s2s.data_specs.tables import (
    TableWriter,
    count_rows,
    read_schema,
    read_shard,
    read_shards,
    shard_paths,
    shard_starts,
)
from s2s.errors import InputError
from s2s.tasks.engine.dropped import DroppedRows
from s2s.tasks.engine.parallel import across_processes, across_threads
from s2s.tasks.engine.sizes import Size, Sizes, table_size, text_of
from s2s.tasks.engine.stage import Job, Result, Settings, Stage

MAX_DOMAIN_ROWS = 500_000  # its models are built in memory


class SelectSettings(Settings):
    keep: float  # pairs, or up to 1 their share
    order: int
    sides: tuple[str, ...]


def _build(job: Job, settings: SelectSettings) -> Result:
    from s2s.tasks.text import domain  # `plan` must not wait for torch

    pairs, total = job.path("tokens"), count_rows(job.path("tokens"))
    if (rows := sum(map(count_rows, job.paths("domain")))) > MAX_DOMAIN_ROWS:
        raise InputError(
            f"{'; '.join(x.origin for x in job.parts('domain'))}: {rows:,} rows, and a domain may "
            f"have {MAX_DOMAIN_ROWS:,}. Give data.select.domain a `limit`."
        )
    wanted = math.ceil(settings.keep * (total if settings.keep <= 1 else 1) - 1e-6)
    wanted = min(total, max(1, wanted))
    kept = TableWriter(job.folder, read_schema(pairs).append(DIFFERENCE))
    dropped, shards = DroppedRows(job), shard_paths(pairs)

    with job.scratch() as scratch:
        text = pa.concat_tables(shard for one in job.paths("domain") for shard in read_shards(one))
        domain.estimate_models(text.select(settings.sides), pairs, settings.order, scratch)
        score = partial(domain.differences, scratch, settings.sides)
        placed = list(zip(shards, shard_starts(pairs), strict=True))
        scored = []
        for (_, start), values in zip(placed, across_processes(score, placed), strict=True):
            job.report.advance(start, total)
            scored.append(values)
    # Of the pairs that tie at the threshold, the first are kept.
    differences = np.concatenate(scored)
    threshold = np.partition(differences, wanted - 1)[wanted - 1]
    is_out = differences > threshold
    is_out[np.flatnonzero(differences == threshold)[wanted - (differences < threshold).sum() :]] = (
        True
    )

    def chosen() -> Iterator[pa.Table]:
        for (_, start), shard in zip(placed, across_threads(read_shard, shards), strict=True):
            rows = slice(start, start + len(shard))
            shard = shard.append_column(DIFFERENCE, pa.array(differences[rows]))
            yield dropped.filter(shard, {"not selected": is_out[rows]})

    kept.write_all(chosen(), across_threads)
    return dropped.result(kept, {"threshold": float(threshold)})


def _size(settings: SelectSettings, inputs: Sizes) -> Size:
    text, keep = text_of(inputs, "tokens"), settings.keep
    return table_size(text * keep) if keep <= 1 else table_size(text, round(keep))


SELECT = Stage("select", 1, _build, size=_size)

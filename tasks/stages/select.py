"""Keep the training pairs that are most like a domain (Axelrod, He and Gao 2011).

A pair's difference is its cross-entropy under a language model of the domain, less that under one
of the training set, summed over both sides. The lowest are kept.
"""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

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
    wanted = min(total, math.ceil(settings.keep * (total if settings.keep <= 1 else 1) - 1e-6))
    kept = TableWriter(job.folder, read_schema(pairs).append(DIFFERENCE))
    dropped, shards = DroppedRows(job), shard_paths(pairs)

    with job.scratch() as scratch:
        text = pa.concat_tables(x for one in job.paths("domain") for x in read_shards(one))
        domain.estimate_models(text.select(settings.sides), pairs, settings.order, scratch)
        score = partial(domain.differences, scratch, settings.sides)
        placed = list(zip(shards, shard_starts(pairs), strict=True))
        files = [scratch / f"{number}.npy" for number in range(len(shards))]
        for number, values in enumerate(across_processes(score, placed)):
            job.report.advance(placed[number][1], total)
            np.save(files[number], values)
        threshold = _smallest(files, max(wanted, 1))

        def chosen() -> Iterator[pa.Table]:
            # Of the pairs that tie at the threshold, the first are kept.
            ties = max(wanted, 1) - sum(int((np.load(x) < threshold).sum()) for x in files)
            for shard, file in zip(across_threads(read_shard, shards), files, strict=True):
                values = np.load(file)
                is_tie = values == threshold
                is_out = (values > threshold) | (is_tie & (is_tie.cumsum() > ties))
                ties -= int(is_tie.sum())
                shard = shard.append_column(DIFFERENCE, pa.array(values))
                yield dropped.filter(shard, {"not selected": is_out})

        kept.write_all(chosen(), across_threads)
    return dropped.result(kept, {"threshold": float(threshold)})


def _smallest(files: list[Path], rank: int) -> np.float32:
    """The `rank`th smallest of the files' values, found with one file in memory at a time."""

    def ordered(values: NDArray[np.float32]) -> NDArray[np.uint32]:
        """Integers in the order of the floats."""
        bits = values.view(np.uint32)
        return np.where(bits >> 31, ~bits, bits | np.uint32(1 << 31))

    found = 0
    for shift in (16, 0):  # the high half of the bits, and then the low half
        counts = np.zeros(1 << 16, np.int64)
        for file in files:
            keys = ordered(np.load(file)).astype(np.int64) >> shift
            counts += np.bincount(keys[keys >> 16 == found] & 0xFFFF, minlength=len(counts))
        half = int(np.searchsorted(counts.cumsum(), rank))
        found, rank = found << 16 | half, rank - int(counts[:half].sum())
    bits = found ^ (1 << 31) if found >> 31 else found ^ 0xFFFFFFFF
    return np.uint32(bits).view(np.float32)


SELECT = Stage("select", 1, _build)

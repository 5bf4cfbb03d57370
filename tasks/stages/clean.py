"""Join the training files, and drop the pairs that cannot be trained on."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from s2s.data_specs.schemas import FILE
from s2s.data_specs.tables import TableWriter, count_rows, read_schema, read_shard, shard_paths
from s2s.errors import InputError
from s2s.tasks.engine.dropped import DroppedRows
from s2s.tasks.engine.parallel import across_threads
from s2s.tasks.engine.sizes import same_rows_as
from s2s.tasks.engine.stage import Job, Result, Settings, Stage
from s2s.tasks.text.duplicates import mark_duplicates
from s2s.tasks.text.vocabulary import SIDES

HELD_OUT = "source in a held-out set"


class CleanSettings(Settings):
    max_length: int
    max_ratio: float | None = None
    deduplicate: bool = False


def _build(job: Job, settings: CleanSettings) -> Result:
    origins = {path: part.origin for part in job.parts("tokens") for path in shard_paths(part.path)}
    total, schema = sum(map(count_rows, job.paths("tokens"))), read_schema(job.paths("tokens")[0])
    has_files = FILE.name in schema.names  # if it has been through this stage before
    kept = TableWriter(job.folder, schema if has_files else schema.append(FILE))
    dropped = DroppedRows(job)
    is_held_out = np.zeros(total, np.bool_)
    if "held_out" in job.inputs:
        is_held_out[np.load(job.path("held_out"))] = True

    def read(path: Path) -> pa.Table:
        shard = read_shard(path)
        return (
            shard if has_files else shard.append_column(FILE, pa.repeat(origins[path], len(shard)))
        )

    def cleaned(is_duplicate: NDArray[np.bool_] | None) -> Iterator[pa.Table]:
        done = 0
        for shard in across_threads(read, origins):
            job.report.advance(done, total)
            faults = _faults(shard, settings)
            faults[HELD_OUT] = is_held_out[done : done + len(shard)]
            if is_duplicate is not None:
                faults["duplicate"] = is_duplicate[done : done + len(shard)]
            done += len(shard)
            yield dropped.filter(shard, faults)

    with job.scratch() as scratch:
        marks = mark_duplicates([*origins], total, scratch) if settings.deduplicate else None
        kept.write_all(cleaned(marks), across_threads)
    if not kept.rows:
        files = "; ".join(part.origin for part in job.parts("tokens"))
        advice = "Check the files and data.max_length."
        if is_held_out.all():
            advice = (
                "Give other files for validation and test, or none, so that sets are split off."
            )
        raise InputError(f"{files}: no pair is left to train on ({dropped.summary}). {advice}")
    return dropped.result(kept)


def _faults(shard: pa.Table, settings: CleanSettings) -> dict[str, NDArray[np.bool_]]:
    if pa.types.is_list(shard["source"].type):
        unit, measured = "tokens", [pc.list_value_length(shard[side]) for side in SIDES]
    else:
        texts = (pc.utf8_trim_whitespace(shard[side]) for side in SIDES)
        unit, measured = "characters", [*map(pc.utf8_length, texts)]
    lengths = {side: column.to_numpy() for side, column in zip(SIDES, measured, strict=True)}
    faults = {f"empty {side}": lengths[side] == 0 for side in SIDES} | {
        f"{side} over {settings.max_length} {unit}": lengths[side] > settings.max_length
        for side in SIDES
    }
    if ratio := settings.max_ratio:
        shorter, longer = np.sort([*lengths.values()], axis=0)
        faults[f"length ratio over {ratio:g}"] = longer > ratio * shorter
    return faults


CLEAN = Stage("clean", 2, _build, size=same_rows_as("tokens"))

"""Report the held-out sources that the training files have too. Nothing is removed."""

from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from s2s.data_specs.schemas import OVERLAP
from s2s.data_specs.tables import TableWriter, read_shard, read_shards, shard_paths
from s2s.tasks.engine.parallel import across_threads
from s2s.tasks.engine.stage import Job, Result, Settings, Stage
from s2s.tasks.text.tokenizers import MOSES_ESCAPES, unescape

COLUMNS = ("line", "source")


def _build(job: Job, settings: Settings) -> Result:
    sets = [
        (name.split("/")[1], part.origin, pa.concat_tables(read_shards(part.path, COLUMNS)))
        for name, part in job.inputs.items()
        if name.startswith("held_out/")
    ]
    wanted = pa.concat_arrays([_key(table) for *_, table in sets]).unique()
    wanted = wanted.filter(pc.not_equal(wanted, ""))
    origins = {path: x.origin for x in job.parts("train") for path in shard_paths(x.path)}

    def matches(path: Path) -> pa.Table:
        shard = read_shard(path, COLUMNS)
        found = pa.table({"key": pc.index_in(_key(shard), wanted), "line": shard["line"]})
        return found.drop_null()

    counts, first = np.zeros(len(wanted), np.int64), dict[int, tuple[str, int]]()
    for done, (path, found) in enumerate(
        zip(origins, across_threads(matches, origins), strict=True)
    ):
        job.report.advance(done, len(origins))
        keys, places, seen = np.unique(found["key"], return_index=True, return_counts=True)
        counts[keys] += seen
        for key, line in zip(keys.tolist(), found["line"].take(places).to_pylist(), strict=True):
            first.setdefault(key, (origins[path], line))

    rows, sizes = [], Counter[str]()
    for name, file, table in sets:
        sizes[name] += len(table)
        found = table.append_column("key", pc.index_in(_key(table), wanted))
        for line, source, key in zip(*found.to_pydict().values(), strict=True):
            if key in first:
                rows.append((name, file, line, source, int(counts[key]), *first[key]))
    listing = TableWriter(job.folder, OVERLAP)
    listing.write_rows(rows)
    listing.write_if_empty()
    shared = Counter(row[0] for row in rows)
    told = (f"{shared[name]:,} of {size:,} in {name}" for name, size in sizes.items())
    job.report.say(f"sources that the training files have too: {', '.join(told)}")
    return Result(facts={f"{name}/rows": shared[name] for name in sizes})


def _key(table: pa.Table) -> pa.Array:
    """Without case, spaces and Moses's escapes, so that a tokenized copy matches too."""
    text = pc.utf8_lower(pc.utf8_trim_whitespace(table["source"].combine_chunks()))
    for escape in MOSES_ESCAPES if pc.any(pc.match_substring(text, "&")).as_py() else ():
        text = pc.replace_substring(text, escape, unescape(escape))
    return pc.replace_substring(pc.replace_substring(text, " ", ""), "\xa0", "")


FIND_OVERLAP = Stage("overlap", 1, _build)

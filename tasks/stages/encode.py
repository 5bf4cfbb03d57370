"""Tokens to flat arrays of ids, which the trainer maps into memory."""

from collections import Counter
from pathlib import Path

import pyarrow as pa

from s2s.data_specs.tables import ROWS_AS_OBJECTS, count_rows, read_shard, shard_paths
from s2s.errors import InputError
from s2s.s2s_models.ragged import Ragged
from s2s.s2s_models.settings import UNKNOWN
from s2s.tasks.engine.parallel import across_threads
from s2s.tasks.engine.sizes import Size, Sizes, text_of
from s2s.tasks.engine.stage import Job, Result, Settings, Stage
from s2s.tasks.text.vocabulary import SIDES, Vocabulary


class EncodeSettings(Settings):
    copy_ids: bool = False


def _build(job: Job, settings: EncodeSettings) -> Result:
    vocabularies = {side: Vocabulary.load(job.path("vocab"), side) for side in SIDES}
    tokens: Counter[str] = Counter()
    unknown: Counter[str] = Counter()

    def encoded(path: Path) -> tuple[dict[str, Ragged], dict[str, Ragged]]:
        """Each side in its own vocabulary, and the columns that replace or join them."""
        shard = read_shard(path)
        plain = {side: vocabularies[side].encode_column(shard[side]) for side in SIDES}
        more = _extended(shard, vocabularies["target"]) if settings.copy_ids else {}
        if "tags" in shard.column_names:
            more["tags"] = Ragged.of(shard["tags"].to_pylist())
        return plain, more

    rows, total = 0, sum(map(count_rows, job.paths("tokens")))
    if not total:
        raise InputError(
            f"{job.parts('tokens')[0].origin}: too few rows to split a validation set off. "
            "Give more, raise `data.hold_out.valid`, or give `data.valid`."
        )
    shards = (path for folder in job.paths("tokens") for path in shard_paths(folder))
    for plain, more in across_threads(encoded, shards):
        job.report.advance(rows, total)
        rows += len(plain["source"])
        for side, column in plain.items():
            tokens[side] += len(column.ids)
            unknown[side] += int((column.ids == UNKNOWN).sum())
        for name, column in (plain | more).items():
            column.append_to(job.folder, name)

    result = Result(rows=rows, dropped=0)
    for side in SIDES:
        result.facts[f"{side}_tokens"] = tokens[side]
        result.facts[f"{side}_unknown_rate"] = unknown[side] / max(tokens[side], 1)
    return result


def _extended(shard: pa.Table, vocabulary: Vocabulary) -> dict[str, Ragged]:
    """Both sides in each row's extended vocabulary."""
    copy_ids, targets = [], []
    for piece in shard.to_batches(ROWS_AS_OBJECTS):
        for source, target in zip(*(piece[side].to_pylist() for side in SIDES), strict=True):
            ids, own_words = vocabulary.extend(source)
            copy_ids.append(ids)
            targets.append(vocabulary.encode(target, own_words))
    return {"copy_ids": Ragged.of(copy_ids), "target": Ragged.of(targets)}


def _size(settings: EncodeSettings, inputs: Sizes) -> Size:
    """An id is about as long as its word. A source's copy ids and tags are as many again each."""
    return Size(disk=text_of(inputs, "tokens") * (2.5 if settings.copy_ids else 0.9))


ENCODE = Stage("encode", 1, _build, size=_size)

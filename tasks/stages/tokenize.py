"""One file's pairs to tokens. A context becomes the tagged passage around its answer."""

from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import Any
from zlib import crc32

import pyarrow as pa

from s2s.data_specs.schemas import TAGGED_TOKENS, TOKENS
from s2s.data_specs.tables import TableWriter, count_rows, rows_of, shard_paths, table_of
from s2s.tasks.engine.parallel import across_processes, across_threads
from s2s.tasks.engine.sizes import same_rows_as
from s2s.tasks.engine.stage import Job, Result, Settings, Stage
from s2s.tasks.text.pieces import given_pieces
from s2s.tasks.text.reader import Reader, Source, TextSettings
from s2s.tasks.text.tokenizers import unescape


class TokenizeSettings(Settings):
    text: TextSettings
    pretokenized: bool = False
    unescape: bool = False  # whether to undo the escapes that Moses's own script writes

    @property
    def columns(self) -> tuple[str, ...]:
        """Those of the ingested table that are read."""
        return ("line", "target", *self.text.source_columns)

    @property
    def output(self) -> pa.Schema:
        return TAGGED_TOKENS if self.text.passage else TOKENS


def _build(job: Job, settings: TokenizeSettings) -> Result:
    table, total = TableWriter(job.folder, settings.output), count_rows(job.path("pairs"))
    cut_sources = 0

    def shards() -> Iterator[pa.Table]:
        nonlocal cut_sources
        job.report.advance(0, total)
        work = partial(_tokenize, settings, given_pieces(job))
        for shard, cut in across_processes(work, shard_paths(job.path("pairs"))):
            cut_sources += cut
            job.report.advance(table.rows, total)
            yield shard

    table.write_all(shards(), across_threads)
    table.write_if_empty()
    _reader.cache_clear()
    if cut_sources:
        job.report.say(f"{cut_sources:,} long sources were cut")
    return Result(
        outputs=table.digests, rows=table.rows, dropped=0, facts={"cut_sources": cut_sources}
    )


# A worker keeps its reader from shard to shard, and with it the words that it has seen.
_reader = lru_cache(1)(Reader)


def _tokenize(settings: TokenizeSettings, pieces: bytes, shard: Path) -> tuple[pa.Table, int]:
    """The shard's tokens, and how many of its sources were cut."""
    reader = _reader(settings.text, settings.pretokenized, pieces)

    def rows() -> Iterator[tuple[Any, ...]]:
        for line, target, text, *answer in rows_of(shard, settings.columns):
            if settings.unescape:
                text, target = unescape(text), unescape(target)
            tokens = reader.source(Source(text, *answer))
            row = line, tokens.words, reader.target(target)
            yield (*row, tokens.tags, crc32(text.encode())) if settings.text.passage else row

    cut_before = reader.cut_sources
    return table_of(rows(), settings.output), reader.cut_sources - cut_before


TOKENIZE = Stage("tokenize", 1, _build, size=same_rows_as("pairs"))

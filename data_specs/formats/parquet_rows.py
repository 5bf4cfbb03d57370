"""A Parquet file's rows, within the limits. It stores a repeated cell once, so it may be tiny."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from s2s.data_specs.formats.lines import MAX_LINE_BYTES, check_cell
from s2s.data_specs.formats.unpacking_limit import MAX_RATIO, check_unpacked

_AT_ONCE = 64  # few, since their size is known only once they are unpacked
_MEND = "Remove its repeated rows and huge cells, or save it as JSON lines."


def parquet_rows(file: pq.ParquetFile, columns: list[str] | None, path: Path) -> Iterator[Any]:
    """Without `columns`, all are read, and only for their names."""
    own_size, size, rows = path.stat().st_size, 0, 0
    check_unpacked(path, _stated_size(file, columns), own_size, MAX_RATIO, _MEND)
    for batch in file.iter_batches(_AT_ONCE, columns=columns, use_threads=False):
        if columns and batch.nbytes > MAX_LINE_BYTES:
            for index in range(len(batch)):
                for name, cell in batch.slice(index, 1).to_pylist()[0].items():
                    for text in _texts(cell):
                        check_cell(text, name, f"{path}:{rows + index + 1}")
        size, rows = size + batch.nbytes, rows + len(batch)
        check_unpacked(path, size, own_size, MAX_RATIO, _MEND)
        yield from batch.to_pylist()


def _stated_size(file: pq.ParquetFile, columns: list[str] | None) -> int:
    """A page is unpacked whole before any of its cells can be measured."""
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    chunks = (group.column(index) for group in groups for index in range(group.num_columns))
    starts = tuple(f"{name}." for name in columns) if columns else ""
    return sum(
        chunk.total_uncompressed_size
        for chunk in chunks
        if f"{chunk.path_in_schema}.".startswith(starts)
    )


def _texts(cell: Any) -> Iterator[str]:
    if isinstance(cell, str):
        yield cell
    elif isinstance(cell, list | dict):
        for inner in cell.values() if isinstance(cell, dict) else cell:
            yield from _texts(inner)

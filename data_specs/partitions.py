"""Rows spread over files by a hash, so that equal ones meet in a file that fits in memory."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa

ROWS_PER_PARTITION = 1_000_000
_MOST_FILES = 500  # all are open at once, and 1,024 is a usual limit


def partitioned(tables: Iterable[pa.Table], rows: int, folder: Path) -> Iterator[pa.Table]:
    """Regroup about so many `rows` by their unsigned column `hash`. Each group keeps its order."""
    count = min(rows // ROWS_PER_PARTITION + 1, _MOST_FILES)
    writers: dict[Path, pa.RecordBatchStreamWriter] = {}
    with ExitStack() as opened:
        for table in tables:
            places = table["hash"].to_numpy() % count
            table = table.take(np.argsort(places, kind="stable"))
            for place, size in zip(*np.unique(places, return_counts=True), strict=True):
                if (path := folder / f"{place}.arrows") not in writers:
                    file = opened.enter_context(path.open("wb"))
                    writers[path] = opened.enter_context(pa.ipc.new_stream(file, table.schema))
                writers[path].write(table.slice(0, size))
                table = table.slice(size)
    for path in writers:
        yield pa.ipc.open_stream(path.read_bytes()).read_all()
        path.unlink()

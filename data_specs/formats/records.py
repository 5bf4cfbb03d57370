"""A table of any format as rows of cells: CSV, TSV, JSON Lines, a JSON list, or Parquet."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from s2s.data_specs.formats.columns import Layout, flattened, place_of
from s2s.data_specs.formats.delimited import likely_header, read_delimited
from s2s.data_specs.formats.lines import check_text, lines_with_endings
from s2s.data_specs.formats.packing import suffixes, unpacked
from s2s.data_specs.formats.squad import load_json
from s2s.data_specs.tables import ROWS_AS_OBJECTS
from s2s.errors import InputError

DELIMITED = (".csv", ".tsv", ".tab", ".txt")
_JSON = (".jsonl", ".ndjson", ".json")
TABLES = (*DELIMITED, *_JSON, ".parquet")
_HEAD_RECORDS = 200  # whose keys are the columns

Cell = list[str]
"""Its texts: none if it is null or missing, and several if it is a list."""


def read_table(
    path: Path, layout: Layout, say: Callable[[str], None]
) -> Iterator[tuple[int, list[Cell]]]:
    """Each row's line, or its number where a format has no lines, and its cells."""
    if _kind(path) in DELIMITED:
        for line, cells in read_delimited(path, layout, say):
            yield line, [[] if cell is None else [cell] for cell in cells]
        return
    records = _records(path, layout)
    if not (first := list(islice(records, _HEAD_RECORDS))):
        return
    known = _names(first)
    chosen = zip(layout.columns, layout.checked_places(known, f"{path}:{first[0][0]}"), strict=True)
    names = [column.names if x is None else [known[x]] for column, x in chosen]
    for line, record in chain(first, records):
        keys, where = list(record), f"{path}:{line}"
        places = [place_of(own, keys) for own in names]
        yield line, [[] if x is None else _texts(record[keys[x]], keys[x], where) for x in places]


def column_names(path: Path) -> list[str]:
    if _kind(path) in DELIMITED:
        return likely_header(path).cells
    return _names(islice(_records(path, None), _HEAD_RECORDS))


def _names(records: Iterable[tuple[int, dict[str, Any]]]) -> list[str]:
    return list(dict.fromkeys(name for _, record in records for name in record))


def _kind(path: Path) -> str:
    if (suffix := suffixes(path)[0]) not in TABLES:
        raise InputError(
            f"{path}: a table's name ends in {', '.join(TABLES)}, and then perhaps in .gz, .bz2 or "
            ".xz. Save a workbook as CSV in UTF-8, and unpack an archive."
        )
    return suffix


def _texts(value: Any, name: str, where: str) -> Cell:
    values = [x for x in (value if isinstance(value, list) else [value]) if x is not None]
    for x in values:
        if isinstance(x, bool) or not isinstance(x, str | int):
            raise InputError(f"{where}: `{name}` is not text. Name a column of text.")
        check_text(str(x), where)
    return [str(x) for x in values]


def _records(path: Path, layout: Layout | None) -> Iterator[tuple[int, dict[str, Any]]]:
    found = _json_values(path) if _kind(path) in _JSON else _parquet_rows(path, layout)
    for line, record in found:
        if not isinstance(record, dict):
            raise InputError(
                f"{path}:{line}: the row is no JSON object. Give each as "
                '{"source": "...", "target": "..."}.'
            )
        try:
            yield line, flattened(record)
        except RecursionError:
            raise InputError(f"{path}:{line}: the row is nested too deeply. Flatten it.") from None


def _json_values(path: Path) -> Iterator[tuple[int, Any]]:
    """A number stays as it is written."""
    with unpacked(path) as stream:
        is_list = stream.read(4096).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"[")
    if is_list and suffixes(path)[0] == ".json":
        mend = "Give a list of objects, or one object on each line."
        yield from enumerate(load_json(path, mend, parse_int=str, parse_float=str), 1)
        return
    for number, line in enumerate(lines_with_endings(path), 1):
        try:
            if line.strip():
                yield number, json.loads(line, parse_int=str, parse_float=str, strict=False)
        except (json.JSONDecodeError, RecursionError) as error:
            cause = getattr(error, "msg", "nested too deeply")
            raise InputError(
                f"{path}:{number}: not JSON ({cause}). Give one whole object on each line."
            ) from None


def _parquet_rows(path: Path, layout: Layout | None) -> Iterator[tuple[int, Any]]:
    with unpacked(path) as stream:
        try:
            file = pq.ParquetFile(stream)
            wanted = _top_columns(file.schema_arrow.names, layout)
            batches = file.iter_batches(ROWS_AS_OBJECTS, columns=wanted)
            yield from enumerate((row for batch in batches for row in batch.to_pylist()), 1)
        except (pa.ArrowException, ValueError) as error:
            cause = str(error).partition("\n")[0].rstrip(".")
            raise InputError(f"{path}: not Parquet ({cause}). Get the whole file.") from None


def _top_columns(names: list[str], layout: Layout | None) -> list[str] | None:
    """Only those that may be read, since others may hold pictures or sound. None is all."""
    if layout is None:
        return None
    wanted = []
    for column in layout.columns:
        tops = [y for x in column.names for y in (x, x.partition(".")[0])]
        found = [names[x] for top in tops if (x := place_of([top], names)) is not None]
        if column.is_required and not found:
            return None  # so that the refusal lists them all
        wanted += found
    return list(dict.fromkeys(wanted))

"""A table of any format as rows of cells: CSV, TSV, JSON, Parquet, a workbook or TMX."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from s2s.data_specs.formats import json_rows, tmx, workbook
from s2s.data_specs.formats.columns import Column, Layout, flattened, place_of, places_of
from s2s.data_specs.formats.delimited import likely_header, read_delimited
from s2s.data_specs.formats.lines import check_cell, check_text
from s2s.data_specs.formats.packing import PACKING_NAMES, suffixes, unpacked
from s2s.data_specs.formats.parquet_rows import parquet_rows
from s2s.errors import InputError

DELIMITED = (".csv", ".tsv", ".tab", ".txt")
GRIDS = (*DELIMITED, *workbook.SUFFIXES)  # whose first row may or may not be a header
TABLES = (*GRIDS, *json_rows.SUFFIXES, ".parquet", tmx.SUFFIX)
_HEAD_RECORDS = 200  # whose keys are the columns

Cell = list[str]
"""Its texts: none if it is null or missing, and several if it is a list."""


def read_table(
    path: Path, layout: Layout, say: Callable[[str], None]
) -> Iterator[tuple[int, list[Cell]]]:
    """Each row's line, or its number where a format has no lines, and its cells."""
    kind = _kind(path)
    if layout.sheet and kind not in workbook.SUFFIXES:
        raise InputError(f"{path} is no workbook, so it has no sheets. Leave `sheet` out.")
    if kind == tmx.SUFFIX:
        yield from tmx.read_tmx(path, layout, say)
        return
    if kind in GRIDS:
        read = read_delimited if kind in DELIMITED else workbook.read_workbook
        for line, cells in read(path, layout, say):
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
        yield (
            line,
            [
                [] if place is None else _texts(record[keys[place]], column, keys[place], where)
                for column, place in zip(layout.columns, places, strict=True)
            ],
        )


def column_names(path: Path, sheet: str | None = None) -> list[str]:
    if (kind := _kind(path)) in DELIMITED:
        return likely_header(path).cells
    if kind in workbook.SUFFIXES:
        return workbook.workbook_columns(path, sheet)
    if kind == tmx.SUFFIX:
        return tmx.tmx_columns(path)
    return _names(islice(_records(path, None), _HEAD_RECORDS))


def _names(records: Iterable[tuple[int, dict[str, Any]]]) -> list[str]:
    return list(dict.fromkeys(name for _, record in records for name in record))


def _kind(path: Path) -> str:
    if (suffix := suffixes(path)[0]) in workbook.OTHER_SUFFIXES:
        raise InputError(f"{path}: {suffix} is not read. Save it as .xlsx, or as CSV in UTF-8.")
    if suffix not in TABLES:
        raise InputError(
            f"{path}: a table's name ends in {', '.join(TABLES)}, and then perhaps in "
            f"{PACKING_NAMES}. Unpack an archive, and give parallel text as two files."
        )
    return suffix


def _texts(value: Any, column: Column, name: str, where: str) -> Cell:
    values = [x for x in (value if isinstance(value, list) else [value]) if x is not None]
    if column.key == "answer_start":  # pandas makes floats of a column that has an empty cell
        return [str(start) for start in values if not (type(start) is float and math.isnan(start))]
    for x in values:
        if isinstance(x, bool) or not isinstance(x, str | int):
            raise InputError(f"{where}: `{name}` is not text. Name a column of text.")
        check_cell(str(x), name, where)
        check_text(str(x), where)
    return [str(x) for x in values]


def _records(path: Path, layout: Layout | None) -> Iterator[tuple[int, dict[str, Any]]]:
    if _kind(path) in json_rows.SUFFIXES:
        found = json_rows.json_rows(path, lambda name: _is_read(name, layout))
    else:
        found = _parquet_rows(path, layout)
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


def _is_read(name: str, layout: Layout | None) -> bool:
    return layout is not None and any(_tops(column, [name]) for column in layout.columns)


def _parquet_rows(path: Path, layout: Layout | None) -> Iterator[tuple[int, Any]]:
    with unpacked(path) as stream:
        try:
            file = pq.ParquetFile(stream)
            wanted = _top_columns(file.schema_arrow.names, layout)
            yield from enumerate(parquet_rows(file, wanted, path), 1)
        except MemoryError:
            raise InputError(
                f"{path}: a few of its rows take more memory than there is. Remove its huge cells."
            ) from None
        except (pa.ArrowException, ValueError) as error:
            cause = str(error).partition("\n")[0].rstrip(".")
            raise InputError(f"{path}: not Parquet ({cause}). Get the whole file.") from None


def _top_columns(names: list[str], layout: Layout | None) -> list[str] | None:
    """Only those that may be read, since others may hold pictures or sound. None is all."""
    if layout is None:
        return None
    wanted = []
    for column in layout.columns:
        found = _tops(column, names)
        if column.is_required and not found:
            return None  # so that the refusal lists them all
        wanted += found
    return list(dict.fromkeys(wanted))


def _tops(column: Column, names: list[str]) -> list[str]:
    """Those of a record's outermost names that may hold the column."""
    tops = [top for name in column.names for top in (name, name.partition(".")[0])]
    return [names[place] for top in tops for place in places_of([top], names)]

"""CSV and TSV. The header says where the table starts and what separates its cells."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from s2s.data_specs.formats.columns import HEAD_LINES, Layout
from s2s.data_specs.formats.lines import MAX_LINE_BYTES, lines_with_endings
from s2s.errors import InputError

_SEPARATORS = "\t;,|"
_WRAPPED = re.compile(r'"(?:[^"]|"")*+"')
_OPENED_OR_CLOSED = re.compile(r'"(?:[^"]|"")*+|(?:[^"]|"")*+"')


class Header(NamedTuple):
    line: int
    last_line: int
    separator: str
    cells: list[str]
    is_spaced: bool  # whether a space follows each separator, and so is part of it


def read_delimited(
    path: Path, layout: Layout, say: Callable[[str], None]
) -> Iterator[tuple[int, list[str | None]]]:
    """Each row's first line, and its cells under the layout's columns. Empty rows are no rows."""
    header, places, start = _find_columns(path, layout)
    if start and any(x.strip() for x in islice(lines_with_endings(path), header.line - 1)):
        say(f"{path.name}: the header is on line {header.line}, and the lines above it are no rows")
    quoted = layout.quoted
    if quoted is None:
        quoted = header.separator != "\t" or _wraps_cells(path, header, say)
    width, needed = len(header.cells), max(x for x in places if x is not None) + 1
    rows = (x for x in _rows(path, start, header, quoted) if any(cell.strip() for cell in x[1]))
    first = list(islice(rows, HEAD_LINES))
    # Some writers end each row with a separator, or leave out its empty last cells.
    usual = max([width, *(widths := [len(cells) for _, cells in first])], key=widths.count)
    for line, cells in chain(first, rows):
        if layout.quoted is None and header.separator == "\t" and any(map(_holds_rows, cells)):
            raise InputError(
                f"{path}:{line}: quotes here join several rows into one cell. "
                "Set `quoted: false` if they are text, or `quoted: true` if that is meant."
            )
        if start and cells == header.cells:
            say(f"{path.name}: line {line} repeats the header, and is no row")
        elif (
            len(cells) not in (width, usual)
            or len(cells) < needed
            or any(cell.strip() for cell in cells[width:])
        ):
            mend = (
                f"Put quotes around a cell that holds {header.separator!r} or a line break"
                if quoted
                else "If quotes wrap its cells, set `quoted: true`"
            )
            raise InputError(
                f"{path}:{line}: the row has {len(cells)} of {width} cells. {mend}, and remove "
                "any line that is no row."
            )
        else:
            yield line, [None if place is None else cells[place] for place in places]


def _holds_rows(cell: str) -> bool:
    return "\t" in cell and "\n" in cell


def likely_header(path: Path) -> Header:
    """The first line that has as many cells as most lines do."""
    candidates = list(_headers(path))
    by_separator = [[x for x in candidates if x.separator == y] for y in _SEPARATORS]

    def alike(rows: list[Header]) -> list[Header]:
        widths = [len(row.cells) for row in rows if _filled(row) > 1]
        usual = max(widths, key=widths.count, default=0)
        return [row for row in rows if len(row.cells) == usual and _filled(row) > 1]

    if rows := max(map(alike, by_separator), key=len):
        return rows[0]
    if not by_separator[0]:
        raise InputError(f"{path} is empty. Give a table with a header and rows.")
    raise InputError(
        f"{path}: none of its first lines has two cells. Separate the columns by commas, "
        "semicolons or tabs, or give plain text as {source: FILE, target: FILE}."
    )


def _filled(row: Header) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def _headers(path: Path) -> Iterator[Header]:
    """Each first line, as each separator would cut it."""
    lines = list(islice(lines_with_endings(path), HEAD_LINES))
    for index, line in enumerate(lines):
        for separator in _SEPARATORS:
            with suppress(csv.Error):
                is_spaced = 0 < line.count(separator) == line.count(f"{separator} ")
                # Between tabs a quote may be text, and then it must not run on.
                rest = [line] if separator == "\t" else lines[index:]
                reader = csv.reader(rest, delimiter=separator, skipinitialspace=is_spaced)
                cells = next(reader)
                yield Header(index + 1, index + reader.line_num, separator, cells, is_spaced)


def _find_columns(path: Path, layout: Layout) -> tuple[Header, list[int | None], int]:
    """With how many lines to pass over. Columns given by number have no header to pass."""
    if layout.is_numbered:
        first = likely_header(path)
        counted = [str(number) for number in range(1, len(first.cells) + 1)]
        return first, layout.checked_places(counted, f"{path}:{first.line}"), 0
    header = next((x for x in _headers(path) if layout.places(x.cells)), None)
    header = header or likely_header(path)
    return header, layout.checked_places(header.cells, f"{path}:{header.line}"), header.last_line


def _wraps_cells(path: Path, header: Header, say: Callable[[str], None]) -> bool:
    """In a corpus's TSV quotes are text. A spreadsheet wraps cells in them, and doubles others."""
    doubtful, is_ragged = 0, False
    for number, line in islice(enumerate(lines_with_endings(path), 1), header.line - 1, None):
        cells = line.rstrip("\r\n").split("\t")
        is_ragged |= bool(line.strip()) and len(cells) != len(header.cells)
        if number == header.line and all(_WRAPPED.fullmatch(x) for x in cells if x):
            return True
        for cell in (x for x in cells if '"' in x):
            if _WRAPPED.fullmatch(cell):
                if '"' in cell[1:-1]:
                    return True
            elif not (_OPENED_OR_CLOSED.fullmatch(cell) or (is_ragged and doubtful)):
                return False
            doubtful = doubtful or number
    if doubtful and not is_ragged:
        say(
            f"{path.name}: the quotes on line {doubtful} are taken as text. "
            "If they only wrap cells, set `quoted: true`"
        )
    if doubtful and is_ragged:
        say(f"{path.name}: the quotes on line {doubtful} are taken to wrap a cell")
    return bool(doubtful) and is_ragged


def _rows(path: Path, start: int, header: Header, quoted: bool) -> Iterator[tuple[int, list[str]]]:
    lines: Iterable[str] = islice(lines_with_endings(path), start, None)
    separator, is_spaced = header.separator, header.is_spaced and start > 0
    if not quoted:
        yield from enumerate((line.rstrip("\r\n").split(separator) for line in lines), start + 1)
        return
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=is_spaced)
    line = start + 1
    try:
        for cells in reader:
            yield line, cells
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}:{line}: the row's quotes do not pair up ({error}). Wrap the whole cell in "
            "quotes and double those inside it, or set `quoted: false` if all quotes are text."
        ) from None

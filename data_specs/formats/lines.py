"""Text with one segment per line: UTF-8, plain or compressed. A stray CR ends no line."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import IO

from s2s.data_specs.formats import sgml
from s2s.data_specs.formats.packing import PACKING_NAMES, Member, suffixes, unpacked
from s2s.errors import InputError

MAX_LINE_BYTES = 1_000_000
_NOT_LINES = {
    **dict.fromkeys(
        (".zip", ".7z", ".rar", ".tar", ".tgz", ".lz4"),
        f"s2s does not open this kind of archive. Unpack it, or pack the text as {PACKING_NAMES}.",
    ),
    **dict.fromkeys(
        (".xlsx", ".xlsm", ".xls", ".ods", ".tmx", ".parquet"),
        "this is a table, and text with one segment on each line is needed here. Save a column as "
        "text, or give the table alone: in a recipe, as {file: FILE}.",
    ),
}
# A spreadsheet that ends rows with CR still breaks the lines of a quoted cell with LF.
_ROWS_THEN_A_QUOTE = re.compile(rb'[^",;\t|]*+[,;\t|][^"\r]*+\r[^"]*+(?<=[\r,;\t|])"')
_Row = Sequence[str | None]  # None past the end of a file
# If given, it is told the place and the fault of a damaged line, which then reads as empty.
_Forgive = Callable[[str], None] | None


def read_lines(path: Path | Member, forgive: _Forgive = None) -> Iterator[str]:
    """A file's lines, or its segments if it is WMT's SGML or IWSLT's XML."""
    if _has_segments(path):
        return (segment.text for segment in _segments(path))
    return _plain_lines(path, forgive)


def _plain_lines(path: Path | Member, forgive: _Forgive) -> Iterator[str]:
    if fault := _NOT_LINES.get(suffixes(path)[0]):
        raise InputError(f"{path}: {fault}")
    for first in (lines := _lines(path, forgive)):
        if sgml.OPENING.match(first):
            raise InputError(f"{path}:1: this is WMT's SGML. Give it a name that ends in .sgm.")
        if sgml.XML_OPENING.fullmatch(first):
            raise InputError(f"{path}:1: this is XML. Give it a name that ends in .xml or .tmx.")
        yield first
        yield from lines


def _lines(path: Path | Member, forgive: _Forgive = None) -> Iterator[str]:
    with unpacked(path) as stream:
        yield from stream_lines(stream, str(path), True, forgive)


def _has_segments(path: Path | Member) -> bool:
    if (suffix := suffixes(path)[0]) != ".xml":
        return suffix in sgml.SUFFIXES
    first = next((line.lstrip() for line in _lines(path) if line.strip()), "")
    return bool(sgml.XML_OPENING.match(first) or sgml.OPENING.match(first))


def _segments(path: Path | Member) -> Iterator[sgml.Segment]:
    read = sgml.read_xml_segments if suffixes(path)[0] == ".xml" else sgml.read_segments
    return read(_lines(path), str(path))


def stream_lines(
    stream: IO[bytes], name: str, is_file: bool = False, forgive: _Forgive = None
) -> Iterator[str]:
    return (line.rstrip("\r\n") for line in _decoded(_raw_lines(stream, is_file), name, forgive))


def lines_with_endings(path: Path) -> Iterator[str]:
    """The lines of a table, whose quoted cells may hold line breaks."""
    with unpacked(path) as stream:
        yield from _decoded(_raw_lines(stream, is_file=True, is_table=True), str(path))


def _raw_lines(stream: IO[bytes], is_file: bool, is_table: bool = False) -> Iterator[bytes]:
    """LF ends a line, unless the file's start shows that CR alone does."""
    pieces = iter(lambda: stream.readline(MAX_LINE_BYTES + 1), b"")
    head = list(islice(pieces, 2 if is_file else 1))  # a pipe's second line may never come
    first = head[0] if head else b""
    ends_with_cr = b"\r" in first.rstrip(b"\r\n") and (
        not first.endswith(b"\n")
        or (is_file and len(head) == 1)
        or (is_table and _breaks_a_cell(first))
    )
    yield from _split_at_cr(chain(head, pieces)) if ends_with_cr else chain(head, pieces)


def _breaks_a_cell(line: bytes) -> bool:
    """Whether the LF lies in a quoted cell, below a whole row that CR has ended."""
    above = re.sub(rb'"[^"]*"', b"", line.rstrip(b"\r\n"))
    return bool(_ROWS_THEN_A_QUOTE.match(above))


def _split_at_cr(pieces: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for piece in pieces:
        *whole, rest = (rest + piece).splitlines(keepends=True)
        yield from whole
        if len(rest) > MAX_LINE_BYTES:
            break  # it will be refused
    yield rest


def _decoded(raw_lines: Iterator[bytes], name: str, forgive: _Forgive = None) -> Iterator[str]:
    for number, raw in enumerate(raw_lines, 1):
        if len(raw) > MAX_LINE_BYTES:
            fault = f"the line is over {MAX_LINE_BYTES:,} bytes"
            mend = "Put one segment on each line."
        else:
            try:
                # Joined files have a byte order mark on later lines too.
                if "\0" not in (line := raw.decode().removeprefix("\ufeff")):
                    yield line
                    continue
                fault, mend = "holds a NUL byte", "Save the file as UTF-8 text."
            except UnicodeDecodeError as error:
                fault, mend = f"byte {error.start + 1} is not UTF-8", "Save the file as UTF-8."
                mend += " In Excel, that is the type CSV UTF-8." * (".csv" in name.lower())
        if not forgive:
            raise InputError(f"{name}:{number}: {fault}. {mend}")
        forgive(f"{name}:{number}: {fault}")
        while len(raw) > MAX_LINE_BYTES and not raw.endswith(b"\n"):  # the rest of a long line
            raw = next(raw_lines, b"")
        yield ""


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """A line break, which a table's cell may hold, becomes a space."""
    path.write_bytes("".join(line.replace("\n", " ") + "\n" for line in lines).encode())


def check_text(text: str, place: str) -> None:
    """JSON's escapes can spell what no file of text holds."""
    if found := re.search("[\0\ud800-\udfff]", text):
        raise InputError(f"{place}: \\u{ord(found[0]):04x} is not a character of text. Remove it.")


def check_cell(text: str, column: str, place: str) -> None:
    """Applies the limit on a line to a cell of a format that has no lines."""
    if 4 * len(text) > MAX_LINE_BYTES and len(text.encode(errors="replace")) > MAX_LINE_BYTES:
        raise InputError(
            f"{place}: `{column}` is over {MAX_LINE_BYTES:,} bytes. Put one segment in each cell."
        )


def as_lines(given: Iterable[str], name: str) -> list[str]:
    """Text from a Python caller. A lone string is refused: it would be read letter by letter."""
    lines = list(given)
    if isinstance(given, str) or not all(isinstance(line, str) for line in lines):
        raise InputError(f"Give {name} as a list of strings.")
    return lines


def read_parallel(
    paths: Sequence[Path | Member], forgive: _Forgive = None
) -> Iterator[tuple[str, ...]]:
    """The files' lines side by side. Their lengths may differ only by blank lines at the end."""
    _check_order([path for path in paths if _has_segments(path)])
    rows = zip_longest(*(read_lines(path, forgive) for path in paths))
    last: tuple[str, ...] = ()  # the last row with any text
    blank: list[tuple[str, ...]] = []  # those since, which are rows unless the files end unevenly
    for common, row in enumerate(rows):
        if None in row:
            _check_surplus(paths, common, chain([row], rows), last)
            return
        if not any(map(str.strip, row)):
            blank.append(row)
            continue
        if blank:
            yield from blank
            blank.clear()
        yield (last := row)
    yield from blank


def _check_order(paths: Sequence[Path | Member]) -> None:
    """SGML may list the same documents in another order, and still be equally long."""
    for other in paths[1:]:
        for first, second in zip(_segments(paths[0]), _segments(other), strict=False):
            if first.name != second.name:
                raise InputError(
                    f"{other}:{second.line} is {second.name}, but {paths[0]}:{first.line} is "
                    f"{first.name}. Give the same segments in the same order."
                )


def _check_surplus(
    paths: Sequence[Path | Member], common: int, surplus: Iterable[_Row], last: Sequence[str]
) -> None:
    counts, only_blanks = [common] * len(paths), True
    for row in surplus:
        counts = [count + (line is not None) for count, line in zip(counts, row, strict=True)]
        only_blanks &= not "".join(filter(None, row)).strip()
    # If the text ends earlier in one file, its blank lines may hide that a line is missing.
    if only_blanks and last and all(map(str.strip, last)):
        return
    other = next(index for index, count in enumerate(counts) if count != counts[0])
    raise InputError(
        f"{paths[0]} has {counts[0]} lines but {paths[other]} has {counts[other]}. "
        "Make them match line for line; look for a title, or an empty, missing or split line."
    )

"""Text with one segment per line: UTF-8, plain or compressed. Only LF ends a line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import IO

from s2s.data_specs.formats import sgml
from s2s.data_specs.formats.packing import Member, suffixes, unpacked
from s2s.errors import InputError

MAX_LINE_BYTES = 1_000_000


def read_lines(path: Path | Member) -> Iterator[str]:
    """Of a file in WMT's SGML, the segments."""
    return (segment.text for segment in _segments(path)) if _is_sgml(path) else _plain_lines(path)


def _plain_lines(path: Path | Member) -> Iterator[str]:
    for first in (lines := _lines(path)):
        if sgml.OPENING.match(first):
            raise InputError(f"{path}:1: this is WMT's SGML. Give it a name that ends in .sgm.")
        yield first
        yield from lines


def _lines(path: Path | Member) -> Iterator[str]:
    with unpacked(path) as stream:
        yield from stream_lines(stream, str(path))


def _is_sgml(path: Path | Member) -> bool:
    return suffixes(path)[0] in sgml.SUFFIXES


def _segments(path: Path | Member) -> Iterator[sgml.Segment]:
    return sgml.read_segments(_lines(path), str(path))


def stream_lines(stream: IO[bytes], name: str) -> Iterator[str]:
    return (line.rstrip("\r\n") for line in _decoded(stream, name))


def lines_with_endings(path: Path) -> Iterator[str]:
    with unpacked(path) as stream:
        yield from _decoded(stream, str(path))


def _decoded(stream: IO[bytes], name: str) -> Iterator[str]:
    for number, raw in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES + 1), b""), 1):
        if len(raw) > MAX_LINE_BYTES:
            raise InputError(
                f"{name}:{number}: the line is over {MAX_LINE_BYTES:,} bytes. "
                "Put one segment on each line."
            )
        try:
            # Joined files have a byte order mark on later lines too.
            line = raw.decode().removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            raise InputError(
                f"{name}:{number}: byte {error.start + 1} is not UTF-8. Save the file as UTF-8."
                + " In Excel, that is the type CSV UTF-8." * (".csv" in name.lower())
            ) from None
        if "\0" in line:
            raise InputError(f"{name}:{number}: holds a NUL byte. Save the file as UTF-8 text.")
        if number == 1 and "\r" in line.rstrip("\r") and not raw.endswith(b"\n"):
            raise InputError(f"{name}:1: lines end with CR alone. Save it with LF or CRLF endings.")
        yield line


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """A line break, which a table's cell may hold, becomes a space."""
    path.write_bytes("".join(line.replace("\n", " ") + "\n" for line in lines).encode())


def check_text(text: str, place: str) -> None:
    """JSON's escapes can spell what no file of text holds."""
    if found := re.search("[\0\ud800-\udfff]", text):
        raise InputError(f"{place}: \\u{ord(found[0]):04x} is not a character of text. Remove it.")


def as_lines(given: Iterable[str], name: str) -> list[str]:
    """Text from a Python caller. A lone string is refused: it would be read letter by letter."""
    lines = list(given)
    if isinstance(given, str) or not all(isinstance(line, str) for line in lines):
        raise InputError(f"Give {name} as a list of strings.")
    return lines


def read_parallel(paths: Sequence[Path | Member]) -> Iterator[tuple[str, ...]]:
    """The files' lines side by side. Files of unequal length are refused."""
    _check_order([path for path in paths if _is_sgml(path)])
    readers = [read_lines(path) for path in paths]
    for common, row in enumerate(zip_longest(*readers)):
        if None in row:
            raise _unequal(paths, readers, common, row)
        yield row


def _check_order(paths: Sequence[Path | Member]) -> None:
    """SGML may list the same documents in another order, and still be equally long."""
    for other in paths[1:]:
        for first, second in zip(_segments(paths[0]), _segments(other), strict=False):
            if first.name != second.name:
                raise InputError(
                    f"{other}:{second.line} is {second.name}, but {paths[0]}:{first.line} is "
                    f"{first.name}. Give the same segments in the same order."
                )


def _unequal(
    paths: Sequence[Path | Member],
    readers: Sequence[Iterator[str]],
    common: int,
    row: Sequence[str | None],
) -> InputError:
    counts, only_blanks = [], True
    for first, reader in zip(row, readers, strict=True):
        count = common + (first is not None)
        only_blanks &= not (first or "").strip()
        for line in reader:
            count += 1
            only_blanks &= not line.strip()
        counts.append(count)
    other = next(index for index, count in enumerate(counts) if count != counts[0])
    mend = (
        f"Remove the empty lines after line {common}."
        if only_blanks
        else "Make them match line for line; look for a title, or an empty, missing or split line."
    )
    return InputError(
        f"{paths[0]} has {counts[0]} lines but {paths[other]} has {counts[other]}. {mend}"
    )

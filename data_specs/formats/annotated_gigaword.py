"""A monthly file of Annotated Gigaword (LDC2012T21), whose headlines and paragraphs are parses."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from s2s.data_specs.formats.packing import unpacked
from s2s.errors import InputError

_CHUNK = 2**22
_MOST_BYTES = 2**26  # from a document's start to the end of its first paragraph
_OPENING = re.compile(rb"<DOC\s")
_CLOSING = re.compile(rb"</P>|</TEXT>|</DOC>")
_LAST_TAGS, _TAIL = (b"</FILE>", b"</DOC>"), 256  # looked for in so many bytes
_LEAF = re.compile(r"([^\s()]+)\)")


class Story(NamedTuple):
    line: int
    headline: list[str]
    opening: list[str]  # the first paragraph, up to its first full stop


def read_stories(path: Path) -> Iterator[Story]:
    for line, head in _heads(path):
        try:
            text = head.decode()
        except UnicodeDecodeError:
            raise InputError(
                f"{path}:{line}: the document is not UTF-8. Get the LDC's file."
            ) from None
        headline = text.partition("<HEADLINE>")[2].partition("</HEADLINE>")[0]
        if headline.strip() and not headline.lstrip().startswith("("):
            raise InputError(
                f"{path}:{line}: the headline is no parse. Give Annotated Gigaword, LDC2012T21."
            )
        yield Story(line, _words(headline), _words(text.partition("<P>")[2]))


def _words(parse: str) -> list[str]:
    words = _LEAF.findall(parse)
    return words[: words.index(".") + 1] if "." in words else words


def _heads(path: Path) -> Iterator[tuple[int, bytes]]:
    """Each document up to the end of its first paragraph.

    Nearly all of a file is annotation, which an XML parser would take days to pass over.
    """
    held, tail, line = b"", b"", 1
    with unpacked(path) as stream:
        while chunk := stream.read(_CHUNK):
            held, tail, done = held + chunk, (tail + chunk[-_TAIL:])[-_TAIL:], 0
            while (start := _OPENING.search(held, done)) and (
                end := _CLOSING.search(held, start.end())
            ):
                line += held.count(b"\n", done, start.start())
                if _OPENING.search(head := held[start.start() : end.start()], 1):
                    raise _unfinished(path, line)
                yield line, head
                line, done = line + head.count(b"\n"), end.start()
            kept = start.start() if start else max(done, len(held) - len(b"<DOC"))
            line, held = line + held.count(b"\n", done, kept), held[kept:]
            if len(held) > _MOST_BYTES:
                break
    if _OPENING.match(held):
        raise _unfinished(path, line)
    if not tail.rstrip().endswith(_LAST_TAGS):
        last = line + held.count(b"\n")
        raise InputError(f"{path}:{last}: the file ends before </FILE>. Get the whole file again.")


def _unfinished(path: Path, line: int) -> InputError:
    return InputError(f"{path}:{line}: this document never ends. Get the whole file again.")

"""WMT's and IWSLT's test sets. An XML parser would refuse the bare `&` that they may hold."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from s2s.errors import InputError

SUFFIXES = (".sgm", ".sgml")
OPENING = re.compile(r"<((src|ref|tst)set|doc|seg)\s[^<>]*id=", re.IGNORECASE)
XML_OPENING = re.compile(r"<(\?xml\s|mteval\b|!DOCTYPE mteval)[^<>]*>\s*")
_TAG = re.compile(r"<(doc|seg)(\s[^<>]*)?>", re.IGNORECASE)
_END = re.compile(r"</seg\s*>", re.IGNORECASE)
_ID = re.compile(r"""\s(?:doc)?id\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""", re.IGNORECASE)
_EMPTY = re.compile(r"(<seg\b[^<>]*)/>")
_ESCAPED = re.compile(r"<!\[CDATA\[(.*?)\]\]>|&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[\da-fA-F]{1,6});")
_TMX = re.compile(r"<tmx[\s>]")


class Segment(NamedTuple):
    text: str
    line: int
    name: str  # its document's id and its own


def read_segments(lines: Iterable[str], file: str) -> Iterator[Segment]:
    """SGML's segments, as written."""
    document, is_empty = "", True
    for number, line in enumerate(lines, 1):
        position = 0
        while tag := _TAG.search(line, position):
            position = tag.end()
            name = "".join(found.groups("")) if (found := _ID.search(tag[2] or "")) else ""
            if tag[1].lower() == "doc":
                document = name
                continue
            if not (end := _END.search(line, position)):
                raise InputError(
                    f"{file}:{number}: <seg> has no </seg>. Put each segment on one line."
                )
            yield Segment(line[position : end.start()], number, f"segment {name} of {document}")
            position, is_empty = end.end(), False
    if is_empty:
        raise InputError(
            f"{file} has no <seg>. Give a test set as WMT or IWSLT writes it, or plain text "
            "under a name that ends in .txt."
        )


def read_xml_segments(lines: Iterable[str], file: str) -> Iterator[Segment]:
    """Without XML's escapes, and without the spaces that IWSLT puts around each."""
    seen = set()
    for segment in read_segments(_xml_lines(lines, file), file):
        if segment.name in seen:
            raise InputError(
                f"{file}:{segment.line}: {segment.name} comes twice. Give the source and each "
                "translation a file of its own, in which each segment has its own id."
            )
        seen.add(segment.name)
        yield segment._replace(text=_ESCAPED.sub(_unescaped, segment.text).strip(" \t"))


def _xml_lines(lines: Iterable[str], file: str) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if _TMX.search(line):
            raise InputError(
                f"{file}:{number}: this is TMX. Give it alone, under a name that ends in .tmx."
            )
        yield _EMPTY.sub(r"\1></seg>", line)


def _unescaped(found: re.Match[str]) -> str:
    return html.unescape(found[0]) if found[1] is None else found[1]

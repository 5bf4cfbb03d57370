"""WMT's test sets. They are not XML: a segment may hold a bare `&`, and is taken as written."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from s2s.errors import InputError

SUFFIXES = (".sgm", ".sgml")
OPENING = re.compile(r"<((src|ref|tst)set|doc|seg)\s[^<>]*id=", re.IGNORECASE)
_TAG = re.compile(r"<(doc|seg)(\s[^<>]*)?>", re.IGNORECASE)
_END = re.compile(r"</seg\s*>", re.IGNORECASE)
_ID = re.compile(r"""\s(?:doc)?id\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""", re.IGNORECASE)


class Segment(NamedTuple):
    text: str
    line: int
    name: str  # its document's id and its own


def read_segments(lines: Iterable[str], file: str) -> Iterator[Segment]:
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
            f"{file} has no <seg>. If it is plain text, give it a name that does not end in .sgm."
        )

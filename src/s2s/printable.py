"""Names come from people's files, and a terminal would obey the escape codes in them."""

import re
from typing import Any, TextIO

# Control characters but tab and line feed, and the bytes of a file's name that are not UTF-8.
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


class PrintableStream:
    """Bytes written to its `buffer`, as a model's outputs are, pass unchanged."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(printable(text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def in_bytes(size: float) -> str:
    unit = next(power for power in range(5) if size < 999.5 * 1000**power or power == 4)
    return f"{size / 1000**unit:.3g} {('bytes', 'kB', 'MB', 'GB', 'TB')[unit]}"

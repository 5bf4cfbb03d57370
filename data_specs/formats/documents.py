"""What a reader of a corpus's original documents yields."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class Extract(NamedTuple):
    line: int  # where its document starts
    source: str
    targets: tuple[str, ...]
    excluded: str = ""  # why the corpus leaves it out


@dataclass(frozen=True)
class Documents:
    # From `data.root` to groups of files, in the corpus's order. A group is read together.
    find: Callable[[Path], list[list[Path]]]
    read: Callable[[Sequence[Path]], Iterable[Extract]]

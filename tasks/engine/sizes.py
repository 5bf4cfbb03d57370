"""What a stage will take, in bytes, as estimated before it or its inputs are built."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from s2s.data_specs.formats.packing import is_packed

_UNPACKED = 2.5  # times a compressed text's size
ROW_BYTES = 300  # of a pair of sentences
TABLE = 0.35  # of the text, for its rows or tokens in Parquet


@dataclass(frozen=True, eq=False)
class Size:
    download: float | None = 0  # None if it cannot be told without asking
    disk: float = 0  # of its artifact
    work: float = 0  # of its work folder
    device: float = 0  # the least that it holds on a GPU
    # For the stages below:
    text: float = 0  # of the raw text that its artifact stands for
    words: tuple[int, int] = (0, 0)  # of its vocabularies


Sizes = Mapping[str, Size]  # of a node's inputs, by name


def among(inputs: Sizes, name: str) -> list[Size]:
    """Those of the input `name`, or of `name/0`, `name/1` and so on."""
    return [size for key, size in inputs.items() if key.partition("/")[0] == name]


def text_of(inputs: Sizes, name: str) -> float:
    return sum(size.text for size in among(inputs, name))


def file_size(name: str, size: int, download: int = 0) -> Size:
    return Size(download=download, disk=size, text=size * _UNPACKED if is_packed(name) else size)


def table_size(text: float, most_rows: int | None = None) -> Size:
    text = min(text, most_rows * ROW_BYTES) if most_rows else text
    return Size(disk=TABLE * text, text=text)


def same_rows_as(name: str) -> Callable[[Any, Sizes], Size]:
    """For a stage that writes the rows of this input again."""
    return lambda settings, inputs: table_size(text_of(inputs, name))

"""Which of a table's columns to read, and how they are found among its names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from s2s.errors import InputError

_SHOWN = 12  # names in a message


class Column(NamedTuple):
    key: str  # what a recipe calls it
    names: tuple[str, ...]  # the first that the table has is taken
    is_required: bool = True


@dataclass(frozen=True)
class Layout:
    columns: Sequence[Column]
    quoted: bool | None = None  # whether quotes wrap cells. Unset: as the file shows

    def places(self, header: Sequence[str]) -> list[int | None] | None:
        """Each column's index in the header, or None if a required one is not there."""
        places = [place_of(column.names, header) for column in self.columns]
        is_lacking = (
            column.is_required and place is None
            for column, place in zip(self.columns, places, strict=True)
        )
        return None if any(is_lacking) else places

    def checked_places(self, header: Sequence[str], where: str) -> list[int | None]:
        if (places := self.places(header)) is None:
            raise self.refusal(header, where)
        for place in (x for x in places if x is not None):
            if header.count(header[place]) > 1:
                raise InputError(f"{where}: two columns are named `{header[place]}`. Rename one.")
        return places

    def refusal(self, header: Sequence[str], where: str) -> InputError:
        column = next(
            x for x in self.columns if x.is_required and place_of(x.names, header) is None
        )
        known = ", ".join(f"`{name[:40]}`" for name in header[:_SHOWN]) or "none"
        return InputError(
            f"{where}: no column is named `{column.names[0]}`. The columns are {known}. Name one "
            f"as `{column.key}`, or in a CSV or TSV with no header give each column's number."
        )


def place_of(names: Sequence[str], header: Sequence[str]) -> int | None:
    """Letter case and outer spaces matter only where they tell two columns apart."""
    folded: list[str] = []  # only if it is needed, since JSON's every row comes here
    for name in names:
        if name in header:
            return header.index(name)
        folded = folded or [_folded(x) for x in header]
        if _folded(name) in folded:
            return folded.index(_folded(name))
    return None


def _folded(name: str) -> str:
    return " ".join(name.casefold().split())


def flattened(record: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested values go by dotted names, as in `translation.en`. A list of objects gives lists."""
    flat: dict[str, Any] = {}
    for name, value in record.items():
        if isinstance(value, list) and value and all(isinstance(x, dict) for x in value):
            value = {key: [x.get(key) for x in value] for key in value[0]}
        is_nested = isinstance(value, dict) and value
        flat |= flattened(value, f"{prefix}{name}.") if is_nested else {prefix + name: value}
    return flat

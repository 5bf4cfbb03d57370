"""A TMX translation memory, as a table with a row for each unit and a column for each language."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from s2s.data_specs.formats.columns import ANY_TAG, Column, Layout, listed, places_of
from s2s.data_specs.formats.lines import MAX_LINE_BYTES
from s2s.data_specs.formats.packing import unpacked
from s2s.errors import InputError

SUFFIX = ".tmx"
_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_HEAD_UNITS = 2000  # whose languages are the columns
# They hold the original document's formatting, such as RTF.
_FORMATTING = ("bpt", "ept", "it", "ut")


class _Unit(NamedTuple):
    line: int
    source_tag: str  # as the header names it
    segments: dict[str, list[Any]]  # the <seg> elements under each language tag


def read_tmx(
    path: Path, layout: Layout, say: Callable[[str], None]
) -> Iterator[tuple[int, list[list[str]]]]:
    """Each unit's line, and its texts in each column's language. It may have none, or several."""
    columns = [_with_any_region(column) for column in layout.columns]
    if any(column.key == "answer" for column in columns):
        raise InputError(f"{path}: TMX holds translations, not questions. Give a table.")
    counts, seen, is_usable = Counter[str](), dict[str, None](), False
    for unit in _units(path):
        seen |= dict.fromkeys(unit.segments)
        found = [_segments(unit, column, path) for column in columns]
        cells = [[_text(segment, counts) for segment in segments] for segments in found]
        if any(len(text) > MAX_LINE_BYTES for cell in cells for text in cell):
            raise InputError(
                f"{path}:{unit.line}: a segment is over {MAX_LINE_BYTES:,} characters. Split it."
            )
        is_usable |= all(cells)
        counts["units lack one of the languages, and have an empty side"] += not all(cells)
        counts["units have several sources, of which the first is read"] += len(cells[0]) > 1
        yield unit.line, [cells[0][:1], *cells[1:]]
    if not is_usable:
        raise InputError(
            f"{path}: no unit has both the source's and the target's language. Its languages are "
            f"{listed([*seen])}. Give two as `data.languages`, or as `source` and `target`."
        )
    for what, count in (+counts).items():
        say(f"{path.name}: {count:,} {what}")


def tmx_columns(path: Path) -> list[str]:
    """The language tags of its first units, with the source's first."""
    tags, source = dict[str, str](), ""
    for unit in islice(_units(path), _HEAD_UNITS):
        source = unit.source_tag.lower()
        for tag in unit.segments:
            tags.setdefault(tag.lower(), tag)
    language = source.partition("-")[0]
    order = sorted(tags, key=lambda tag: (tag != source, tag.partition("-")[0] != language))
    return [tags[tag] for tag in order]


def _with_any_region(column: Column) -> Column:
    """Memories are merged from several tools, so `fr` stands for `fr-FR` and `FR-CA` alike."""
    first, *others = column.names
    return column if others or "-" in first else column._replace(names=(first, first + ANY_TAG))


def _segments(unit: _Unit, column: Column, path: Path) -> list[Any]:
    tags = [*unit.segments]
    places = places_of(column.names, tags)
    if len(places) > 1:
        raise InputError(
            f"{path}:{unit.line}: the unit has {listed([tags[place] for place in places])}. "
            f"Name one as `{column.key}`."
        )
    return unit.segments[tags[places[0]]] if places else []


def _text(element: Any, counts: Counter[str]) -> str:
    """With highlighted text and placeholders such as `%d`, and without formatting."""
    text: str = element.text or ""
    for child in element:
        name, tail = child.tag.rpartition("}")[2], child.tail or ""
        if name in _FORMATTING:
            counts["formatting codes are left out of the text"] += 1
        elif inner := _text(child, counts):
            text += inner
        elif name == "ph":
            counts["empty placeholders are left out of the text"] += 1
            text += " " * bool(text[-1:].strip() and tail[:1].isalnum())  # it may be a line break
        text += tail
    return text


def _units(path: Path) -> Iterator[_Unit]:
    from lxml import etree  # `plan` does not need it

    source_tag, is_empty = "", True
    with unpacked(path) as stream:
        elements = etree.iterparse(
            stream,
            tag=("{*}header", "{*}tu"),
            resolve_entities="internal",  # so no other file is ever read
            remove_comments=True,
            remove_pis=True,
        )
        try:
            for _, element in elements:
                if element.tag.endswith("header"):
                    source_tag = element.get("srclang", "")
                    continue
                yield _Unit(element.sourceline, source_tag, _by_language(element))
                is_empty = False
                while element.getprevious() is not None:  # or the whole file stays in memory
                    del element.getparent()[0]
        except etree.XMLSyntaxError as error:
            raise InputError(
                f"{path}:{error.lineno or 1}: not well-formed XML ({error.msg}). Correct that "
                "line, or export the memory again."
            ) from None
    if is_empty:
        raise InputError(f"{path} has no <tu>. Give a translation memory in TMX, with its units.")


def _by_language(unit: Any) -> dict[str, list[Any]]:
    segments: dict[str, list[Any]] = {}
    for variant in unit.iterfind("{*}tuv"):
        tag = variant.get(_LANG) or variant.get("lang", "")  # the second is TMX 1.1's
        segments.setdefault(tag.strip(), []).extend(variant.iterfind("{*}seg"))
    return segments

"""Raw files to a table of pairs, with the text exactly as written."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import cycle, islice
from math import inf
from typing import Any

from pydantic import Field

from s2s.data_specs.corpora import CORPORA
from s2s.data_specs.formats.lines import check_text, read_parallel
from s2s.data_specs.formats.packing import Member
from s2s.data_specs.formats.questions import Question
from s2s.data_specs.formats.squad import read_squad
from s2s.data_specs.formats.table_rows import (
    is_table,
    pair_layout,
    question_layout,
    read_pairs,
    read_questions,
)
from s2s.data_specs.schemas import PAIRS, QUESTIONS
from s2s.data_specs.splits import split_hash
from s2s.data_specs.tables import TableWriter
from s2s.errors import InputError
from s2s.tasks.engine.dropped import DroppedRows
from s2s.tasks.engine.sizes import Size, Sizes, table_size
from s2s.tasks.engine.stage import Job, Result, Settings, Stage
from s2s.tasks.text.sources import MAX_SOURCE_CHARACTERS, check_length


class Share(Settings):
    """A set that is split off a file. A row's source alone decides, so it never changes sets."""

    lots: tuple[float, float]  # its range of source hashes
    of_first: int | None = None  # rows of the file
    is_training: bool = False

    def takes(self, row: int, source: str, *targets: str) -> bool:
        if row > (self.of_first or row):
            return False
        # A row that could not be scored stays with training, whose stages list it if they drop it.
        if not all(
            text.strip() and len(text) <= MAX_SOURCE_CHARACTERS for text in (source, *targets)
        ):
            return self.is_training
        return self.lots[0] <= split_hash("".join(source.casefold().split())) < self.lots[1]


class IngestSettings(Settings):
    limit: int | None = None
    held_out: bool = False  # every row will be decoded, so none may be too long for that
    # For each input that is an archive, the file to read in it.
    members: dict[str, str] = Field(default_factory=dict)
    # Whether a name says XML. The name decides how a file is read, and is otherwise in no key.
    has_xml: bool = False
    # For one file with both sides: the corpus whose split reads it. Unset: a table, or SQuAD's.
    corpus: str | None = None
    split: str | None = None
    # For a table. The languages suggest the names of columns, and are set only for one of pairs.
    columns: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    quoted: bool | None = None
    sheet: str | None = None
    languages: tuple[str, str] | None = None
    share: Share | None = None
    # For a published training file, which its user cannot mend. It is in no key, since without it
    # a damaged line is refused.
    forgives_lines: bool = Field(default=False, exclude=True)


def _build(job: Job, settings: IngestSettings) -> Result:
    has_answers = CORPORA[settings.corpus].has_answers if settings.corpus else "file" in job.inputs
    return (_questions if has_answers else _pairs)(job, settings)


def _of_corpus(job: Job, settings: IngestSettings) -> Iterable[Any]:
    read = CORPORA[settings.corpus or ""].splits[settings.split or ""].read
    assert read is not None
    return read(job.path("file"))


def _checked_rows(rows: Iterable[Any], corpus: str) -> Iterator[tuple[int, tuple[str, ...]]]:
    for number, row in enumerate(rows, 1):
        if not (
            isinstance(row, tuple | list) and row[1:] and all(isinstance(cell, str) for cell in row)
        ):
            raise InputError(
                f"Row {number} of the corpus {corpus} is {row!r:.80}. Its `read` must give "
                "tuples of strings: a source, and then its targets."
            )
        yield number, tuple(row)


def _pairs(job: Job, settings: IngestSettings) -> Result:
    paths = [
        Member(part.path, settings.members[name]) if name in settings.members else part.path
        for name, part in job.inputs.items()
    ]
    found: Iterable[tuple[int, tuple[str, ...]]]
    damaged: list[str] = []
    if settings.languages:
        layout = pair_layout(settings.columns, settings.languages, settings.quoted, settings.sheet)
        found = read_pairs(job.path("table"), layout, job.report.say)
    elif settings.corpus:
        found = _checked_rows(_of_corpus(job, settings), settings.corpus)
    else:
        forgive = damaged.append if settings.forgives_lines else None
        found = enumerate(read_parallel(paths, forgive), 1)
    seen = 0

    def rows() -> Iterator[tuple[int, str, str, list[str]]]:
        nonlocal seen
        room = settings.limit or inf
        # Reads on past the limit, because files of unequal length are misaligned somewhere.
        for seen, (line, texts) in enumerate(found, 1):
            if seen % 10_000 == 1:
                job.report.advance(seen)
            if room and (not settings.share or settings.share.takes(seen, *texts)):
                if settings.held_out:
                    for path, text in zip(cycle(paths), texts):
                        check_length(text, f"{path}:{line}")
                room -= 1
                yield line, texts[0], texts[1], list(texts[2:])

    table = TableWriter(job.folder, PAIRS)
    table.write_rows(rows())
    table.write_if_empty()
    if not seen:
        what = "rows under its header" if settings.languages else "one segment on each line"
        raise InputError(f"{paths[0]} is empty. Give a file with {what}.")
    facts: dict[str, float | str] = {"lines": seen}
    if damaged:
        facts["damaged_lines"] = len(damaged)
        job.report.say(
            f"{len(damaged):,} damaged lines are read as empty, so their pairs will be dropped. "
            f"The first is {damaged[0]}"
        )
    return Result(outputs=table.digests, rows=table.rows, dropped=0, facts=facts)


def _questions(job: Job, settings: IngestSettings) -> Result:
    path, dropped, moved = job.path("file"), DroppedRows(job), list[str]()
    in_table = settings.corpus is None and is_table(path)

    def rows() -> Iterator[tuple[int, str, str, list[str], str, int, str]]:
        for row, x in enumerate(_questions_in(job, settings, in_table), 1):
            job.report.advance(row)
            if settings.share and not settings.share.takes(row, x.context, x.question, x.answer):
                continue
            place = f"{path}:{x.number}" if in_table else f"{path}: question {x.number} (id {x.id})"
            if x.fault and settings.held_out:
                raise InputError(f"{place}: {x.fault}. Correct it, or remove the question.")
            if x.excluded or x.fault:
                dropped.add(path.name, x.number, x.excluded or x.fault)
                continue
            check_text(x.context + x.question + x.id, place)
            if settings.held_out:
                check_length(x.context, place)
            if x.is_moved:
                moved.append(x.id)
            yield x.number, x.context, x.question, [], x.answer, x.answer_start, x.id

    table = TableWriter(job.folder, QUESTIONS)
    table.write_rows(islice(rows(), settings.limit))
    table.write_if_empty()
    if not (table.rows or settings.share):
        share = f" in the `{settings.split}` share of {settings.corpus}" if settings.corpus else ""
        raise InputError(
            f"{path}: no question is left{share} ({dropped.summary or 'it has none'}). "
            "Give a file with questions whose answers are spans of their contexts."
        )
    if moved:
        job.report.say(
            f"answer_start missed its answer in {len(moved)} questions, first in id {moved[0]}; "
            "it was counted as JavaScript does, or else the nearest occurrence was taken"
        )
    return dropped.result(table, {"corrected_offsets": len(moved)})


def _questions_in(job: Job, settings: IngestSettings, in_table: bool) -> Iterable[Question]:
    path = job.path("file")
    if in_table:
        layout = question_layout(settings.columns, settings.quoted, settings.sheet)
        return read_questions(path, layout, job.report.say)
    if settings.columns or settings.sheet:
        raise InputError(f"{path} is not read as a table, so it has no columns. Give only `file`.")
    return _of_corpus(job, settings) if settings.corpus else read_squad(path)


def _size(settings: IngestSettings, inputs: Sizes) -> Size:
    if settings.held_out and (settings.members or settings.corpus):  # a small part of its files
        return Size()
    first, last = settings.share.lots if settings.share else (0, 1)
    files = {*inputs.values()}  # one archive may hold both sides
    return table_size((last - first) * sum(file.text for file in files), settings.limit)


INGEST = Stage(
    "ingest",
    1,
    _build,
    output_dependencies={"line": ("source",), "source": ("source",), "target": ("target/0",)},
    size=_size,
)
INGEST_SHARE = replace(INGEST, output_dependencies={})  # both sides decide which rows it takes

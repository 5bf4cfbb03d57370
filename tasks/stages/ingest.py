"""Raw files to a table of pairs, with the text exactly as written."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from pydantic import Field

from s2s.data_specs.corpora import CORPORA
from s2s.data_specs.formats.lines import check_text, read_parallel
from s2s.data_specs.formats.packing import Member
from s2s.data_specs.formats.questions import Question
from s2s.data_specs.formats.squad import read_squad
from s2s.data_specs.schemas import PAIRS, QUESTIONS
from s2s.data_specs.tables import TableWriter
from s2s.errors import InputError
from s2s.tasks.engine.dropped import DroppedRows
from s2s.tasks.engine.stage import Job, Result, Settings, Stage
from s2s.tasks.systems.system import check_length


class IngestSettings(Settings):
    limit: int | None = None
    held_out: bool = False  # every row will be decoded, so none may be too long for that
    # For each input that is an archive, the file to read in it.
    members: dict[str, str] = Field(default_factory=dict)
    # For a file of questions: the corpus whose layout and split apply. Unset: all of a SQuAD file.
    corpus: str | None = None
    split: str | None = None


def _build(job: Job, settings: IngestSettings) -> Result:
    return (_questions if "file" in job.inputs else _parallel_text)(job, settings)


def _parallel_text(job: Job, settings: IngestSettings) -> Result:
    paths = [
        Member(part.path, settings.members[name]) if name in settings.members else part.path
        for name, part in job.inputs.items()
    ]
    lines = 0

    def rows() -> Iterator[tuple[int, str, str, list[str]]]:
        nonlocal lines
        # Reads on past the limit, because files of unequal length are misaligned somewhere.
        for lines, (source, target, *others) in enumerate(read_parallel(paths), 1):
            if lines % 10_000 == 1:
                job.report.advance(lines)
            if lines <= (settings.limit or lines):
                if settings.held_out:
                    for path, text in zip(paths, (source, target, *others), strict=True):
                        check_length(text, f"{path}:{lines}")
                yield lines, source, target, others

    table = TableWriter(job.folder, PAIRS)
    table.write_rows(rows())
    if not lines:
        raise InputError(f"{paths[0]} is empty. Give a file with one segment on each line.")
    return Result(outputs=table.digests, rows=table.rows, dropped=0, facts={"lines": lines})


def _questions(job: Job, settings: IngestSettings) -> Result:
    path, dropped, moved = job.path("file"), DroppedRows(job), list[str]()

    def rows() -> Iterator[tuple[int, str, str, list[str], str, int, str]]:
        for x in _share(path, settings):
            job.report.advance(x.number)
            place = f"{path}: question {x.number} (id {x.id})"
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
    if not table.rows:
        share = f" in the `{settings.split}` share of {settings.corpus}" if settings.corpus else ""
        raise InputError(
            f"{path}: no question is left{share} ({dropped.summary or 'it has none'}). "
            "Give a file with questions whose answers are spans of their contexts."
        )
    if moved:
        job.report.say(
            f"answer_start missed its answer in {len(moved)} questions, first in id {moved[0]}; "
            "the nearest occurrence was taken"
        )
    return dropped.result(table, {"corrected_offsets": len(moved)})


def _share(path: Path, settings: IngestSettings) -> Iterator[Question]:
    if settings.corpus is None:
        return read_squad(path)
    corpus = CORPORA[settings.corpus]
    assert corpus.read_questions is not None
    split = corpus.splits.get(settings.split or "")
    questions = corpus.read_questions(path)
    return split.select(questions) if split and split.select else questions


INGEST = Stage(
    "ingest",
    1,
    _build,
    rests_on={"line": ("source",), "source": ("source",), "target": ("target/0",)},
)

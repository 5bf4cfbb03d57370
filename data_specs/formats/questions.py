"""What every reader of a question corpus yields."""

import re
from bisect import bisect_left
from typing import NamedTuple

from s2s.errors import InputError

# A spreadsheet or pandas writes 12.0 in a column that has an empty cell.
_OFFSET = re.compile(r"\s*(?:(-?\d{1,12})(?:[.,]0*)?)?\s*")


class Question(NamedTuple):
    number: int  # its place among the file's questions, from 1
    id: str
    title: str  # of its article, if it has one
    context: str  # exactly as written
    question: str
    answer: str  # equal to `context[answer_start : answer_start + len(answer)]`
    answer_start: int  # in code points
    excluded: str = ""  # why the corpus leaves it out, as when it has no answer
    fault: str = ""  # why it cannot be used, though it should be
    is_moved: bool = False  # whether the file's offset missed the answer and was corrected

    def with_answer(self, answer: str, given_start: int | None) -> "Question":
        if not self.question.strip():
            return self._replace(fault="the question is empty")
        if (start := find_answer(self.context, answer, given_start)) is None:
            fault = "the answer is not in its context" if answer.strip() else "the answer is empty"
            return self._replace(fault=fault)
        is_moved = given_start not in (None, start)
        return self._replace(answer=answer, answer_start=start, is_moved=is_moved)


def read_offset(written: str, place: str) -> int | None:
    """An `answer_start` as a file has it. A blank one is none."""
    if (offset := _OFFSET.fullmatch(written)) is None:
        raise InputError(
            f"{place}: `answer_start` is `{written[:40]}`. Give a whole number of "
            "characters from 0, of at most 12 digits, or leave it empty."
        )
    return int(offset[1]) if offset[1] else None


def utf16_offset(context: str, start: int) -> int:
    """`start` as JavaScript and Java count, for which an emoji is two characters."""
    return len(context[:start].encode("utf-16-le", "surrogatepass")) // 2


def find_answer(context: str, answer: str, near: int | None = None) -> int | None:
    """Where the context has the answer. With no `near`, that is first as whole words.

    Otherwise it is at `near` in code points, or else in UTF-16 units, or else nearest to it.
    """
    if not answer.strip():
        return None
    if near is not None and near >= 0 and context.startswith(answer, near):
        return near
    starts = [found.start() for found in re.finditer(f"(?={re.escape(answer)})", context)]
    if near is not None:
        index = bisect_left(starts, near, key=lambda start: utf16_offset(context, start))
        if index < len(starts) and utf16_offset(context, starts[index]) == near:
            return starts[index]
        return min(starts, key=lambda start: abs(start - near), default=None)

    def cuts_a_word(start: int) -> bool:
        end = start + len(answer)
        return context[start - 1 : start].isalnum() or context[end : end + 1].isalnum()

    return min(starts, key=cuts_a_word, default=None)

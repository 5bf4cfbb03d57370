"""Unknown words and rare numbers, taken from where a network's attention was in the source."""

import re
import unicodedata
from collections.abc import Container, Sequence
from itertools import accumulate
from typing import NamedTuple

from torch import Tensor

from s2s.tasks.text.reader import TextSettings
from s2s.tasks.text.tokenizers import UNKNOWN_WORD
from s2s.tasks.text.words import CAPITAL, CASE_MARKS, bare

OFTEN = 20
"""A number that training had so often is the model's to translate: `2` may become `deux`."""

_MOST_GROUPS = 6  # of digits in one number, such as the three of `1 250 000`


class Written(NamedTuple):
    word: str
    step: int  # of the search, and so its row of the attention


def replace_unknown(
    output: Sequence[Written], source: Sequence[str], attention: Tensor, text: TextSettings
) -> list[Written]:
    heaviest = attention[:, : len(source)].argmax(1).tolist()
    return [
        Written(_word_at(source, heaviest[step], text) if word == UNKNOWN_WORD else word, step)
        for word, step in output
    ]


def _word_at(source: Sequence[str], position: int, text: TextSettings) -> str:
    """With its case, unless its capital may only open the sentence."""
    if not text.marks_case:
        return source[position]
    position -= source[position] in CASE_MARKS
    word, mark, *_ = *source[position : position + 2], ""
    if mark not in CASE_MARKS or (position, mark) == (0, CAPITAL):
        return word
    return CASE_MARKS[mark](word, text.languages[0])


def keep_numbers(
    output: Sequence[Written], source: Sequence[str], attention: Tensor, common: Container[str]
) -> list[Written]:
    """Each rare number of the source that the output lacks is put where attention was on it.

    It takes the place of a number that the source lacks, or else of a word that was written for it.
    """
    kept, of_source = [*output], _readings(source)
    for position, number in enumerate(source):
        if not (digits := _digits(number)) or number in common:
            continue
        if digits in _readings([word for word, _ in kept]):
            continue
        weights = attention[:, position].tolist()
        places = [*kept, Written("", len(weights) - 1)]
        invented = [x for x in kept if _digits(x.word) and _digits(x.word) not in of_source]
        words = (x for x in places if x.word not in CASE_MARKS)
        chosen = max(invented or words, key=lambda x: weights[x.step])
        index = places.index(chosen)
        stands_for_it = attention[chosen.step].argmax() == position and bare(chosen.word).isalpha()
        kept[index : index + bool(invented or stands_for_it)] = [Written(bare(number), chosen.step)]
    return kept


def _groups(token: str) -> list[str]:
    return [
        "".join(str(unicodedata.digit(x)) for x in group) for group in re.findall(r"\d+", token)
    ]


def _digits(token: str) -> str:
    return "".join(_groups(token))


def _readings(tokens: Sequence[str]) -> set[str]:
    """The digits of each run of groups, since `10,000` may be `10 000` and `10:30` be `10 h 30`."""
    groups = [group for token in tokens for group in _groups(token)]
    runs = (groups[start : start + _MOST_GROUPS] for start in range(len(groups)))
    return {digits for run in runs for digits in accumulate(run)} | set(map(_digits, tokens))

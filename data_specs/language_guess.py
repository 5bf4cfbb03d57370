"""Which language some rows are in, by py3langid. Where it is in doubt there is no answer."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from s2s.data_specs.languages import language_code

SAMPLE_ROWS = 200
_ROW_CHARACTERS = 300
_PASSAGE_BYTES = 200  # shorter rows are joined, since a few words tell little
_LEAST_BYTES = 80  # of distinct words; a few words repeated are no more evidence
_LEAST_PROBABILITY = 0.85
_CLEAR_ROW = 0.5  # the probability from which one row counts by itself
_LEAST_AGREEMENT = 0.75  # among those rows
# They take probability from Chinese and Arabic, whose rules serve them too.
_VARIETIES = ("wuu", "yue", "ary", "arz")


def spread(count: int) -> range:
    """Evenly spaced indexes, for a sample of so many rows."""
    return range(0, count, max(1, count // SAMPLE_ROWS))


def guess_language(texts: Sequence[str]) -> str | None:
    """The code, or None for too little text, a mixture, or text like that of several languages."""
    sample = (texts[index][:_ROW_CHARACTERS].strip() for index in spread(len(texts)))
    rows = list(dict.fromkeys(filter(None, sample)))
    words = set(re.findall(r"[^\W\d_]+", " ".join(rows).lower()))
    if len("".join(words).encode()) < _LEAST_BYTES:
        return None

    # One long passage would be given some language for certain, so several have to agree.
    passages, totals = list(_passages(rows)), defaultdict[str, float](float)
    for label, probability in map(_identifier().classify, passages):
        totals[label] += probability
    best = max(totals, key=totals.__getitem__)
    # Labels of three letters are `zxx` for no language, or small ones that draw their relatives.
    if len(best) > 2 or totals[best] < _LEAST_PROBABILITY * len(passages):
        return None
    # A passage of two languages is given one of them.
    clear = [label for label, share in map(_identifier().classify, rows) if share >= _CLEAR_ROW]
    return language_code(best) if clear.count(best) >= _LEAST_AGREEMENT * len(clear) else None


def can_guess(code: str) -> bool:
    """Text in a language that py3langid does not know may be taken for a relative's."""
    return code in map(language_code, _identifier().labels)


def _passages(rows: Iterable[str]) -> Iterator[str]:
    """A short remainder is left out, unless it is all there is."""
    passage, is_first = "", True
    for row in rows:
        passage += f"{row} "
        if len(passage.encode()) >= _PASSAGE_BYTES:
            yield passage
            passage, is_first = "", False
    if is_first:
        yield passage


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # its model takes a second

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages([label for label in identifier.labels if label not in _VARIETIES])
    return identifier

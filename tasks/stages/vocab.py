"""Choose each side's words, from the cleaned training pairs or from pretrained vectors."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import groupby, islice
from operator import or_
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from s2s.data_specs.formats.glove import read_vectors
from s2s.data_specs.schemas import WORDS
from s2s.data_specs.tables import read_rows, table_of
from s2s.errors import InputError
from s2s.tasks.engine.digests import digest_of
from s2s.tasks.engine.sizes import Size, Sizes, text_of
from s2s.tasks.engine.stage import Job, Result, Settings, Stage
from s2s.tasks.text.counts import WordCounts, most_frequent
from s2s.tasks.text.pieces import Pieces, given_pieces
from s2s.tasks.text.tokenizers import UNKNOWN_WORD
from s2s.tasks.text.vocabulary import SIDES, VECTORS, Vocabulary
from s2s.tasks.text.words import CASE_MARKS, SPACE, bare

_MARKS = [*CASE_MARKS, SPACE]
_LEAST_COVERAGE = 0.05  # by pretrained vectors
_LEAST_OWN_COVERAGE = 0.4  # by words chosen from the text; a pointer copies the rest of a target
_MOST_CROWDED_OUT = 0.05  # as when two languages share one list of words


class VocabSettings(Settings):
    size: int
    min_count: int = 1
    target_size: int | None = None
    shared: bool = False  # one list of words, which opens with the target's
    lowercase: bool = False  # of the vectors' words
    member: str = ""  # of the vectors' archive
    # A context comes once for each of its questions. If each counted, no word would be rare, and
    # the model would never learn what to do with an unknown one.
    by_context: bool = False
    # The tokens have joiners and case marks, which no file of vectors has.
    marked_tokens: bool = False


def _build(job: Job, settings: VocabSettings) -> Result:
    with job.scratch() as scratch:
        return _choose(
            job, settings, {side: WordCounts(job.path("tokens"), side, scratch) for side in SIDES}
        )


def _choose(job: Job, settings: VocabSettings, counts: dict[str, WordCounts]) -> Result:
    result, size, target_size = Result(), settings.size, settings.target_size or settings.size
    vectors: dict[str, NDArray[np.float32]] = {}
    if "pieces" in job.inputs:
        pieces = Pieces(given_pieces(job)).inventory()
        source, target = (_by_use(pieces, counts[side]) for side in SIDES)
    elif "vectors" in job.inputs:
        blank: list[int] = []
        vectors = _first_vectors(job.path("vectors"), settings, blank)
        if blank:
            result.facts["dropped_vectors"] = len(blank)
            job.report.say(
                f"dropped {len(blank):,} vectors whose word is a tab or a space, first on line "
                f"{blank[0]} of {job.path('vectors').name}"
            )
        if settings.marked_tokens:
            seen = [token for side in SIDES for token in counts[side].most_frequent(size)]
            vectors = _with_marked_tokens(vectors, seen, size)
        source = list(vectors)
        target = _by_use(source, counts["target"])[:target_size] if settings.target_size else source
    else:
        if settings.by_context:
            source = most_frequent([_count_by_context(job)], size, settings.min_count)
        else:
            source = counts["source"].most_frequent(size, settings.min_count)
        target = counts["target"].most_frequent(target_size, settings.min_count)
    if settings.shared:
        own, source = source, list(dict.fromkeys(target + source))[: max(size, len(target))]
        lost = counts["source"].of(own).total() - counts["source"].of(source).total()
        if (share := lost / counts["source"].total) > _MOST_CROWDED_OUT:
            job.report.say(
                f"the target's words fill the shared vocabulary, so a further {share:.0%} of "
                "source tokens are unknown. Set data.vocab.target_size below data.vocab.size, or "
                "data.tokenizer to sentencepiece."
            )

    for side, words in zip(SIDES, (source, target), strict=True):
        used = counts[side].of(words)
        Vocabulary.of(words, used).save(job.folder, side)
        result.outputs[side] = digest_of(words)
        result.facts[f"{side}_words"] = len(words)
        result.facts[f"{side}_coverage"] = used.total() / counts[side].total
    if vectors:
        marks = counts["source"].of(_MARKS).total() if settings.marked_tokens else 0
        words = [word for word in source if not (settings.marked_tokens and word in _MARKS)]
        share = counts["source"].of(words).total() / (counts["source"].total - marks)
        if share < _LEAST_COVERAGE:
            raise InputError(
                f"{job.path('vectors')}: its words cover only {share:.1%} of the training text. "
                "Give vectors of the same language, and check data.lowercase."
            )
        matrix = np.stack([vectors[word] for word in source])
        np.save(job.folder / VECTORS, matrix)
        result.facts["vector_width"] = matrix.shape[1]
    else:
        _check_coverage(result, SIDES[:1] if settings.shared else SIDES)
    covered = (f"{result.facts[f'{side}_coverage']:.1%} of {side} tokens" for side in SIDES)
    job.report.say(f"{len(source):,} and {len(target):,} words cover {' and '.join(covered)}")
    return result


def _by_use(words: list[str], counts: WordCounts) -> list[str]:
    """The sort is stable, so words that the text lacks stay in their order."""
    used = counts.of(words)
    return sorted(words, key=lambda word: -used[word])


def _check_coverage(result: Result, sides: Sequence[str]) -> None:
    for side in sides:
        if (share := float(result.facts[f"{side}_coverage"])) < _LEAST_OWN_COVERAGE:
            raise InputError(
                f"The vocabulary covers only {share:.0%} of the training set's {side} tokens, too "
                "few to learn from. Set data.tokenizer to words or sentencepiece, which read any "
                "script, or raise data.vocab.size, lower data.vocab.min_count, or give more rows."
            )


def _with_marked_tokens(
    vectors: dict[str, NDArray[np.float32]], seen: Iterable[str], size: int
) -> dict[str, NDArray[np.float32]]:
    """A token of the training text takes its bare word's vector, and a mark a fixed random one."""
    matrix, draw = np.stack([*vectors.values()]), np.random.default_rng(0)
    marks = {mark: draw.normal(matrix.mean(0), matrix.std(0)).astype(np.float32) for mark in _MARKS}
    found = {token: marks.get(token, vectors.get(bare(token).lower())) for token in seen}
    added = {token: row for token, row in found.items() if token not in vectors and row is not None}
    return dict(islice((added | vectors).items(), size))


def _count_by_context(job: Job) -> pa.Table:
    """A word counts, for each context, as often as it stands in any one of its passages."""
    counts: Counter[str] = Counter()
    rows = read_rows(job.path("tokens"), ["context", "source"])
    for _, passages in groupby(rows, key=lambda row: row[0]):
        counts.update(reduce(or_, (Counter(words) for _, words in passages)))
    return table_of(counts.items(), WORDS)


def _first_vectors(
    path: Path, settings: VocabSettings, blank: list[int]
) -> dict[str, NDArray[np.float32]]:
    """The first distinct words. Of two spellings, the earlier and so commoner gives the vector."""
    vectors: dict[str, NDArray[np.float32]] = {}
    for token, vector in read_vectors(path, settings.member, blank.append):
        word = token.lower() if settings.lowercase else token
        if word != UNKNOWN_WORD:
            vectors.setdefault(word, vector)
        if len(vectors) == settings.size:
            break
    return vectors


def _size(settings: VocabSettings, inputs: Sizes) -> Size:
    """Distinct words grow with the square root of a text's length (Heaps's law)."""
    seen = settings.size if "vectors" in inputs else round(4 * text_of(inputs, "tokens") ** 0.5)
    return Size(words=(min(seen, settings.size), min(seen, settings.target_size or settings.size)))


VOCAB = Stage("vocab", 1, _build, size=_size)

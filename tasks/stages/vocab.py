"""Choose each side's words, from the cleaned training pairs or from pretrained vectors."""

from collections import Counter
from functools import reduce
from itertools import groupby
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
from s2s.tasks.engine.stage import Job, Result, Settings, Stage
from s2s.tasks.text.counts import WordCounts, most_frequent
from s2s.tasks.text.tokenizers import UNKNOWN_WORD
from s2s.tasks.text.vocabulary import SIDES, VECTORS, Vocabulary

_LEAST_COVERAGE = 0.05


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


def _build(job: Job, settings: VocabSettings) -> Result:
    with job.scratch() as scratch:
        return _choose(
            job, settings, {x: WordCounts(job.path("tokens"), x, scratch) for x in SIDES}
        )


def _choose(job: Job, settings: VocabSettings, counts: dict[str, WordCounts]) -> Result:
    result, size, target_size = Result(), settings.size, settings.target_size or settings.size
    if "vectors" in job.inputs:
        blank: list[int] = []
        vectors = _first_vectors(job.path("vectors"), settings, blank)
        if blank:
            result.facts["dropped_vectors"] = len(blank)
            job.report.say(
                f"dropped {len(blank):,} vectors whose word is a tab or a space, first on line "
                f"{blank[0]} of {job.path('vectors').name}"
            )
        source = list(vectors)
        used = counts["target"].of(source)
        # The sort is stable, so words that no target has stay in the vectors' order.
        by_use = sorted(source, key=lambda word: -used[word])
        target = by_use[:target_size] if settings.target_size else source
    else:
        vectors = {}
        if settings.by_context:
            source = most_frequent([_count_by_context(job)], size, settings.min_count)
        else:
            source = counts["source"].most_frequent(size, settings.min_count)
        target = counts["target"].most_frequent(target_size, settings.min_count)
    if settings.shared:
        source = list(dict.fromkeys(target + source))[: max(size, len(target))]

    for side, words in zip(SIDES, (source, target), strict=True):
        seen = counts[side].of(words)
        Vocabulary.of(words, seen).save(job.folder, side)
        result.outputs[side] = digest_of(words)
        result.facts[f"{side}_words"] = len(words)
        result.facts[f"{side}_coverage"] = seen.total() / counts[side].total
    if vectors:
        if (share := float(result.facts["source_coverage"])) < _LEAST_COVERAGE:
            raise InputError(
                f"{job.path('vectors')}: its words cover only {share:.1%} of the training text. "
                "Give vectors of the same language, and check data.lowercase."
            )
        matrix = np.stack([vectors[word] for word in source])
        np.save(job.folder / VECTORS, matrix)
        result.facts["vector_width"] = matrix.shape[1]
    covered = (f"{result.facts[f'{side}_coverage']:.1%} of {side} tokens" for side in SIDES)
    job.report.say(f"{len(source):,} and {len(target):,} words cover {' and '.join(covered)}")
    return result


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


VOCAB = Stage("vocab", 1, _build)

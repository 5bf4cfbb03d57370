"""The features of ABS+ (Rush 2015, section 5), which reward an output for following its source."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from s2s.s2s_models.decoding.hooks import Hook, Prefixes
from s2s.s2s_models.layers.pointer import Slots
from s2s.s2s_models.settings import RESERVED

FEATURES = ("word", "bigram", "trigram", "reorder")
_NO_WORD = -1


@dataclass(frozen=True)
class ExtractiveFeatures(Hook):
    weights: Sequence[float]  # of FEATURES

    @property
    def most_gain(self) -> float:
        return sum(max(weight, 0) for weight in self.weights)

    def memory(self, tokens: Tensor) -> Tensor:
        return tokens[:, -1:]

    def adjust(self, scores: Tensor, prefixes: Prefixes) -> None:
        ids = prefixes.source_ids()  # (rows, source)
        history = nn.functional.pad(prefixes.tokens[:, -2:], (2, 0), value=_NO_WORD)
        is_word = ids >= RESERVED
        at_last, at_earlier = (is_word & (ids == history[:, back, None]) for back in (-1, -2))
        bigram = _shifted(at_last, 1)
        is_before_last = at_last.sum(1, keepdim=True) > at_last.cumsum(1)
        by_position = [is_word, bigram, bigram & _shifted(at_earlier, 2), is_before_last]

        # A feature fires once for a word, however many of its positions have it.
        slots = Slots.of(ids, ids)
        fired = slots.scores(torch.stack(by_position, 1), "amax").clamp(min=0)
        weights = torch.tensor(self.weights, dtype=fired.dtype).to(fired.device, non_blocking=True)
        gains = (fired * weights.unsqueeze(1)).sum(1)
        is_scored = (slots.words >= RESERVED) & (slots.words < scores.shape[1])
        scores.scatter_add_(1, slots.words * is_scored, gains * is_scored)


def _shifted(marks: Tensor, by: int) -> Tensor:
    return nn.functional.pad(marks, (by, 0))[:, : marks.shape[1]]


def count_features(source: Sequence[int], output: Sequence[int]) -> list[int]:
    """How many words, bigrams and trigrams the source has too, and how often the output goes back.

    The unknown word matches nothing.
    """
    source = [word if word >= RESERVED else _NO_WORD for word in source]

    def grams(words: Sequence[int], size: int) -> list[tuple[int, ...]]:
        return list(zip(*(words[start:] for start in range(size)), strict=False))

    shared = [sum(map(set(grams(source, n)).__contains__, grams(output, n))) for n in (1, 2, 3)]
    last = {word: position for position, word in enumerate(source)}
    back = sum(b in last and last.get(a, -1) > source.index(b) for a, b in grams(output, 2))
    return [*shared, back]

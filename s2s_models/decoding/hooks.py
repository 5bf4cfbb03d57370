"""Hooks of the search: constraints on the output, and features that reward it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from s2s.s2s_models.batches import Batch
from s2s.s2s_models.settings import END, RESERVED


@dataclass(frozen=True)
class Prefixes:
    """The live hypotheses, one per row."""

    tokens: Tensor  # (rows, words so far), in extended ids and without START
    scores: Tensor  # (rows,); -inf for a row that holds no hypothesis
    sentences: Tensor  # (rows,): each one's row of `batch`
    batch: Batch

    def source_ids(self) -> Tensor:
        """Each row's source, (rows, source), in extended ids and padded with PAD."""
        assert self.batch.copy_ids is not None
        return self.batch.copy_ids[self.sentences]


class Hook(ABC):
    @property
    def most_gain(self) -> float:
        """The most that the hook adds to one word's score. The early stop relies on it."""
        return 0.0

    @abstractmethod
    def adjust(self, scores: Tensor, prefixes: Prefixes) -> None:
        """Add to the next words' unnormalised scores, (rows, words). -inf forbids a word."""

    def memory(self, tokens: Tensor) -> Tensor:
        """All of `tokens` that, with the next word, bears on later words. Merging relies on it."""
        return tokens[:, :0]


@dataclass(frozen=True)
class Forbid(Hook):
    tokens: Sequence[int]

    def adjust(self, scores: Tensor, prefixes: Prefixes) -> None:
        for token in self.tokens:  # a list as the index would wait for the device
            scores[:, token] = -torch.inf


class SourceWordsOnly(Hook):
    """Rush 2015's extractive search: the source's words, in any order."""

    def adjust(self, scores: Tensor, prefixes: Prefixes) -> None:
        ids = prefixes.source_ids()
        ids = ids.masked_fill((ids < RESERVED) | (ids >= scores.shape[1]), END)
        kept = scores.gather(1, ids)  # END among them, since every source is padded
        scores.fill_(-torch.inf).scatter_(1, ids, kept)


@dataclass(frozen=True)
class NoRepeats(Hook):
    marks: Sequence[int] = ()  # tokens that are no words, and may come again

    def adjust(self, scores: Tensor, prefixes: Prefixes) -> None:
        marks = _beside(scores, self.marks)
        kept = scores[:, marks]
        # Only a row that holds no hypothesis can have a word that is out of range.
        scores.scatter_(1, prefixes.tokens.clamp(max=scores.shape[1] - 1), -torch.inf)
        scores[:, marks] = kept

    def memory(self, tokens: Tensor) -> Tensor:
        return tokens.sort(1).values


@dataclass(frozen=True)
class WordCount(Hook):
    """An output has so many words, and after each of them at most one mark."""

    words: int
    marks: Sequence[int]

    def adjust(self, scores: Tensor, prefixes: Prefixes) -> None:
        words, follows_word = self.memory(prefixes.tokens).unbind(1)
        is_full, marks = words >= self.words, _beside(scores, self.marks)
        of_end = scores[:, END].masked_fill(~is_full, -torch.inf)
        of_marks = scores[:, marks].masked_fill((follows_word == 0).unsqueeze(1), -torch.inf)
        scores.masked_fill_(is_full.unsqueeze(1), -torch.inf)
        scores[:, END], scores[:, marks] = of_end, of_marks

    def memory(self, tokens: Tensor) -> Tensor:
        """(rows, 2): the words so far, and whether the last token is one."""
        is_word = (tokens.unsqueeze(2) != _beside(tokens, self.marks)).all(2)
        return torch.stack([is_word.sum(1), is_word[:, -1:].sum(1)], 1)


def _beside(tensor: Tensor, ids: Sequence[int]) -> Tensor:
    """On its device, without a wait."""
    return torch.tensor(ids, dtype=torch.int64).to(tensor.device, non_blocking=True)

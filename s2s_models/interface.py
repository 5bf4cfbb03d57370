"""What the one trainer and the one search ask of every model."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar

import torch
from torch import Tensor, nn

from s2s.s2s_models.batches import Batch
from s2s.s2s_models.settings import START, UNKNOWN


class State(Protocol):
    """A decoder's state. Its rows are grouped by sentence, with equally many for each."""

    def select(self, rows: Tensor, sentences: Tensor | None = None) -> Self:
        """Keep `rows`, in that order. If only some sentences remain, `sentences` lists them."""


class NoMemory(NamedTuple):
    """The memory of a decoder which never looks back at the source."""


Memory = TypeVar("Memory", bound=tuple[Tensor, ...])
Recurrent = TypeVar("Recurrent", bound=tuple[Tensor, ...])
S = TypeVar("S", bound=State)


@dataclass(frozen=True)
class DecoderState(Generic[Memory, Recurrent]):
    """The usual state: two named tuples of tensors. The memory is never copied per hypothesis."""

    memory: Memory  # each (batch, ...)
    recurrent: Recurrent  # each (rows, ...)

    def select(self, rows: Tensor, sentences: Tensor | None = None) -> Self:
        memory = self.memory if sentences is None else _take(self.memory, sentences)
        return type(self)(memory, _take(self.recurrent, rows))


def _take(tensors: Any, indices: Tensor) -> Any:
    return tensors._make(tensor.index_select(0, indices) for tensor in tensors)


@dataclass(frozen=True)
class Step(Generic[S]):
    """One decoder step. A copying model scores the row's extended vocabulary (see `Batch`)."""

    # (rows, words): log-probabilities up to a constant per row, and -inf for a word that the row
    # lacks. The search normalises only the few that it keeps, and may overwrite this tensor.
    logits: Tensor
    state: S
    attention: Tensor | None  # (rows, source)

    @property
    def log_probs(self) -> Tensor:
        return self.logits.float().log_softmax(-1)


class Loss(NamedTuple):
    objective: Tensor  # (): what training minimises, summed over tokens
    nll: Tensor  # (batch,): minus each target's log-probability, without gradient


class Model(nn.Module, ABC, Generic[S]):
    def __init__(self, target_words: int) -> None:
        super().__init__()
        self.target_words = target_words
        self.context: int | None = None  # how many earlier words a step depends on, unless all

    @abstractmethod
    def encode(self, batch: Batch) -> S:
        """The state before the first word, with one row per sentence."""

    @abstractmethod
    def step(self, tokens: Tensor, state: S) -> Step[S]:
        """Read the previous words, (rows,), in extended ids or START, and score the next."""

    @abstractmethod
    def loss(self, batch: Batch, label_smoothing: float = 0.0) -> Loss:
        """The teacher-forced loss over the whole of `batch.target`."""

    def self_attention(self, batch: Batch) -> Tensor:
        """How each word weighs the others, (batch, source, source), if its settings have that."""
        raise NotImplementedError

    def start_epoch(self) -> None:
        """Called before the first step of each epoch."""

    def end_epoch(self) -> None:
        """Called after the last step of each epoch, before any validation."""

    def freeze_vectors(self, vectors: Tensor) -> None:
        """Fix the embeddings of the vocabulary's words, if the model `TAKES_VECTORS`."""
        raise NotImplementedError

    def with_members(self, change: Callable[["Model[Any]"], "Model[Any]"]) -> "Model[Any]":
        """A model in which each network is replaced by its `change`."""
        return change(self)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def known(self, tokens: Tensor) -> Tensor:
        """From extended ids to the target vocabulary, in which a row's own words are unknown."""
        return tokens.masked_fill(tokens >= self.target_words, UNKNOWN)

    def teacher(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The words to read and the words to predict, each (batch, target), with no copying."""
        assert batch.target is not None
        target = self.known(batch.target)
        return nn.functional.pad(target[:, :-1], (1, 0), value=START), target

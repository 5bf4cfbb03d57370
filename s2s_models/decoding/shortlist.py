"""A search among the few words that a source is likely to need (after Jean et al. 2015)."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn

from s2s.s2s_models.batches import Batch
from s2s.s2s_models.decoding.search import Hypothesis
from s2s.s2s_models.fast.torch_private import with_children
from s2s.s2s_models.interface import Loss, Model, State, Step
from s2s.s2s_models.layers.output import OutputLayer
from s2s.s2s_models.settings import RESERVED


class Shortlist(NamedTuple):
    """A batch's words, which the search numbers from 0. The symbols keep their ids.

    Each sentence may use only its own, so that its output does not depend on its batch.
    """

    words: Tensor  # (listed,): their ids in the vocabulary, rising
    mask: Tensor  # (batch, listed): -inf or 0
    batch: Batch  # with `copy_ids` renumbered, for the hooks

    @classmethod
    def of(cls, batch: Batch, candidates: Tensor, commonest: int, target_words: int) -> Self:
        """The `commonest` words, each source word's row of `candidates`, and that word itself."""
        assert batch.copy_ids is not None
        itself = batch.copy_ids.masked_fill(is_own := batch.copy_ids >= target_words, 0)
        is_listed = itself.new_zeros(len(batch), target_words, dtype=torch.bool)
        is_listed[:, : RESERVED + commonest] = True
        is_listed.scatter_(1, torch.cat([candidates[batch.source].flatten(1), itself], 1), True)
        words = is_listed.any(0).nonzero().squeeze(1)
        own_ids = batch.copy_ids - target_words + len(words)
        copy_ids = torch.where(is_own, own_ids, torch.searchsorted(words, itself))
        mask = torch.where(is_listed[:, words], 0, -torch.inf)
        return cls(words, mask, replace(batch, copy_ids=copy_ids))

    def narrowed(self, model: Model[Any]) -> Model[Any]:
        return model.with_members(lambda member: _Narrowed(member, self))

    def restored(self, lists: list[list[Hypothesis]]) -> list[list[Hypothesis]]:
        words = self.words.tolist()
        return [[replace(x, tokens=[words[n] for n in x.tokens]) for x in found] for found in lists]


@dataclass(frozen=True)
class _State:
    inner: State
    mask: Tensor

    def select(self, rows: Tensor, sentences: Tensor | None = None) -> Self:
        mask = self.mask if sentences is None else self.mask[sentences]
        return type(self)(self.inner.select(rows, sentences), mask)


class _Narrowed(Model[_State]):
    def __init__(self, model: Model[Any], shortlist: Shortlist) -> None:
        super().__init__(len(shortlist.words))
        self.context, self._shortlist = model.context, shortlist
        narrow: dict[str, nn.Module] = {
            name: _rows_of(layer, shortlist.words)
            for name, layer in model.named_children()
            if isinstance(layer, OutputLayer)
        }
        self.model: Model[Any] = with_children(model, narrow)  # it shares every other layer

    def encode(self, batch: Batch) -> _State:
        return _State(self.model.encode(batch), self._shortlist.mask)

    def step(self, tokens: Tensor, state: _State) -> Step[_State]:
        step = self.model.step(self._shortlist.words[tokens], state.inner)
        step.logits.view(len(state.mask), -1, self.target_words).add_(state.mask.unsqueeze(1))
        return Step(step.logits, _State(step.state, state.mask), step.attention)

    def loss(self, batch: Batch, label_smoothing: float = 0.0) -> Loss:
        raise NotImplementedError


def _rows_of(layer: OutputLayer, words: Tensor) -> OutputLayer:
    narrow = OutputLayer(layer.in_features, len(words), device="meta")
    narrow.weight = nn.Parameter(layer.weight[words], requires_grad=False)
    narrow.bias = nn.Parameter(layer.bias[words], requires_grad=False)
    return narrow

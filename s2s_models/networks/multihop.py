"""LSTMs with two hops of attention, of which the second knows what the first has covered.

The decoder's LSTM reads only the words, so training takes a whole target in a few large operations.
Coverage (Tu et al. 2016) and location (Chorowski et al. 2015) stand in for input feeding.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from s2s.s2s_models.batches import Batch
from s2s.s2s_models.fast.kernels import Dropout
from s2s.s2s_models.fast.linear import Linear
from s2s.s2s_models.interface import DecoderState, Loss, Model, Step
from s2s.s2s_models.layers.lstm import LSTMDecoder, LSTMEncoder, LSTMState
from s2s.s2s_models.layers.output import OutputLayer
from s2s.s2s_models.networks.settings import MultihopSettings
from s2s.s2s_models.settings import PAD

# With a Transformer's 1 for both, attention takes epochs longer to find the alignment.
_EMBEDDING_DEVIATION, _ENERGY_SCALE = 0.4, 0.5
_GUIDE_SCALE = 8  # lets Adam move the guide as far as an energy must go
_MOST_COVERAGE = 1.5


class _Memory(NamedTuple):
    keys: Tensor  # (batch, heads, size of a head, source)
    values: Tensor  # (batch, heads, source, size of a head)
    is_padding: Tensor  # (batch, 1, 1, source)


class _Recurrent(NamedTuple):
    hidden: Tensor  # (rows, layers, size)
    cell: Tensor  # the same shape
    coverage: Tensor  # (rows, heads, source): the sum of the first hop's weights so far


_State = DecoderState[_Memory, _Recurrent]


class Multihop(Model[_State]):
    def __init__(self, settings: MultihopSettings, source_words: int, target_words: int) -> None:
        super().__init__(target_words)
        size, layers, heads = settings.hidden, settings.layers, settings.heads
        self.dropout, self._scale = Dropout(settings.dropout), math.sqrt(size)
        self.source_embedding = nn.Embedding(source_words, size)
        self.target_embedding = nn.Embedding(target_words, size)
        self.encoder = LSTMEncoder(
            size, size // 2, layers, settings.dropout, bidirectional=True, takes_bf16=True
        )
        self.decoder = LSTMDecoder(size, size, layers, takes_bf16=True)
        self.keys_values = Linear(size, 2 * size, bias=False)
        self.first, self.second = _Hop(settings), _Hop(settings)
        self.guide = nn.Parameter(torch.zeros(heads, 4 * heads))
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(size),
            Linear(size, settings.feed_forward),
            nn.ReLU(),
            Linear(settings.feed_forward, size),
        )
        self.source_norm, self.output_norm = nn.LayerNorm(size), nn.LayerNorm(size)
        self.output = OutputLayer(size, target_words)
        self.output.weight = self.target_embedding.weight
        for embedding in self.source_embedding, self.target_embedding:
            nn.init.normal_(embedding.weight, std=_EMBEDDING_DEVIATION / self._scale)

    def encode(self, batch: Batch) -> _State:
        words = self.dropout(self.source_embedding(batch.source) * self._scale)
        is_padding, heads = batch.source == PAD, len(self.guide)
        states, (hidden, cell) = self.encoder(words, batch.source_lengths, is_padding)
        both = self.keys_values(self.source_norm(states + words))
        keys, values = both.unflatten(2, (2, heads, -1)).permute(2, 0, 3, 1, 4).contiguous()
        memory = _Memory(keys.mT, values, is_padding[:, None, None])
        return DecoderState(memory, _Recurrent(hidden, cell, words.new_zeros(keys.shape[:3])))

    def step(self, tokens: Tensor, state: _State) -> Step[_State]:
        features, state, weights = self._read(tokens.unsqueeze(1), state)
        return Step(self.output(features.squeeze(1)), state, weights.mean(2).squeeze(1))

    def loss(self, batch: Batch, label_smoothing: float = 0.0) -> Loss:
        previous, target = self.teacher(batch)
        features, _, _ = self._read(previous, self.encode(batch))
        return self.output.loss(features, target, label_smoothing)

    def _read(self, previous: Tensor, state: _State) -> tuple[Tensor, _State, Tensor]:
        """From (rows, length) to the features, the next state, and the second hop's weights."""
        hidden, cell, covered = state.recurrent
        words = self.dropout(self.target_embedding(previous) * self._scale)
        states, (hidden, cell) = self.decoder.read(words, LSTMState(hidden, cell), self.dropout)
        states, weights = self.first(states + words, state.memory)
        coverage = weights.cumsum(1, dtype=covered.dtype) + covered.unsqueeze(1)
        neighbours = pad(weights, (1, -1)), pad(weights, (-1, 1))
        clues = torch.cat([weights, *neighbours, coverage.clamp(max=_MOST_COVERAGE)], 2)
        states, weights = self.second(states, state.memory, _GUIDE_SCALE * self.guide @ clues)
        states = states + self.dropout(self.feed_forward(states))
        after = DecoderState(state.memory, _Recurrent(hidden, cell, coverage[:, -1]))
        return self.output_norm(states), after, weights


class _Hop(nn.Module):
    def __init__(self, settings: MultihopSettings) -> None:
        super().__init__()
        size = settings.hidden
        self.norm, self.dropout = nn.LayerNorm(size), Dropout(settings.dropout)
        self.query, self.combine = Linear(size, size, bias=False), Linear(size, size, bias=False)

    def forward(
        self, states: Tensor, memory: _Memory, bias: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Adds the context to `states`. `bias` and the weights: (rows, length, heads, source)."""
        batch, heads, size, source = memory.keys.shape
        # A sentence's hypotheses ask as a target's positions do, so they share one source.
        query = self.query(self.norm(states)).reshape(batch, -1, heads, size).transpose(1, 2)
        energy = query @ memory.keys * (_ENERGY_SCALE / math.sqrt(size))
        if bias is not None:
            energy = energy + bias.reshape(batch, -1, heads, source).transpose(1, 2)
        energy = energy.masked_fill(memory.is_padding, -torch.inf)
        # On a CPU, softmax is several times slower along a short last dimension.
        weights = energy.movedim(3, 1).softmax(1, energy.dtype).movedim(1, 3)
        context = (weights @ memory.values).transpose(1, 2).reshape_as(states)
        by_row = weights.transpose(1, 2).reshape(len(states), -1, heads, source)
        return states + self.dropout(self.combine(context)), by_row

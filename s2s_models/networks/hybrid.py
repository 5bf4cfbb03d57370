"""LSTMs for the order of words, under a Transformer's attention and feed-forward layer.

It is near RNMT+ (Chen et al. 2018), but its decoder's LSTM reads only the words. So training takes
all of a target in a few large operations, where `luong` loops over its positions.
"""

import math
from typing import NamedTuple

from torch import Tensor, nn
from torch.nn.functional import glu

from s2s.s2s_models.batches import Batch
from s2s.s2s_models.fast.kernels import Dropout
from s2s.s2s_models.fast.linear import Linear
from s2s.s2s_models.interface import DecoderState, Loss, Model, Step
from s2s.s2s_models.layers.attention import attention_weights
from s2s.s2s_models.layers.lstm import LSTMDecoder, LSTMEncoder, LSTMState
from s2s.s2s_models.layers.output import OutputLayer
from s2s.s2s_models.networks.settings import HybridSettings
from s2s.s2s_models.settings import PAD


class _Memory(NamedTuple):
    keys: Tensor  # (batch, heads, size of a head, source)
    values: Tensor  # (batch, heads, source, size of a head)
    is_padding: Tensor  # (batch, 1, source)


_State = DecoderState[_Memory, LSTMState]


class Hybrid(Model[_State]):
    def __init__(self, settings: HybridSettings, source_words: int, target_words: int) -> None:
        super().__init__(target_words)
        size, layers = settings.hidden, settings.layers
        self.heads, self.dropout = settings.heads, Dropout(settings.dropout)
        self.source_embedding = nn.Embedding(source_words, size)
        self.target_embedding = nn.Embedding(target_words, size)
        self.encoder = LSTMEncoder(size, size // 2, layers, settings.dropout, bidirectional=True)
        self.decoder = LSTMDecoder(size, size, layers)
        self.keys_values = Linear(size, 2 * size, bias=False)
        self.query, self.combine = (Linear(size, size, bias=False) for _ in range(2))
        self.widen = Linear(size, 2 * settings.feed_forward)
        self.narrow = Linear(settings.feed_forward, size)
        self.source_norm, self.query_norm, self.widen_norm, self.output_norm = (
            nn.LayerNorm(size) for _ in range(4)
        )
        self.output = OutputLayer(size, target_words)
        self.output.weight = self.target_embedding.weight
        self._scale = math.sqrt(size)
        for embedding in self.source_embedding, self.target_embedding:
            nn.init.normal_(embedding.weight, std=1 / self._scale)

    def encode(self, batch: Batch) -> _State:
        words = self.dropout(self.source_embedding(batch.source) * self._scale)
        is_padding = batch.source == PAD
        states, last = self.encoder(words, batch.source_lengths, is_padding)
        both = self.keys_values(self.source_norm(states + words))
        keys, values = both.unflatten(2, (2, self.heads, -1)).permute(2, 0, 3, 1, 4).contiguous()
        return DecoderState(_Memory(keys.mT, values, is_padding.unsqueeze(1)), last)

    def step(self, tokens: Tensor, state: _State) -> Step[_State]:
        features, state, weights = self._read(tokens.unsqueeze(1), state)
        return Step(self.output(features.squeeze(1)), state, weights.mean(1).flatten(0, 1))

    def loss(self, batch: Batch, label_smoothing: float = 0.0) -> Loss:
        previous, target = self.teacher(batch)
        features, _, _ = self._read(previous, self.encode(batch))
        return self.output.loss(features, target, label_smoothing)

    def _read(self, previous: Tensor, state: _State) -> tuple[Tensor, _State, Tensor]:
        """From (rows, length) to each word's features, the state after them, and the attention."""
        words = self.dropout(self.target_embedding(previous) * self._scale)
        states, after = self.decoder.read(words, state.recurrent, self.dropout)
        states = states + words
        context, weights = self._attend(self.query(self.query_norm(states)), state.memory)
        states = states + self.dropout(self.combine(context))
        states = states + self.dropout(self.narrow(glu(self.widen(self.widen_norm(states)))))
        return self.output_norm(states), DecoderState(state.memory, after), weights

    def _attend(self, query: Tensor, memory: _Memory) -> tuple[Tensor, Tensor]:
        """A sentence's hypotheses ask as a target's positions do, so they share one source."""
        batch, heads, size, _ = memory.keys.shape
        energy = query.reshape(batch, -1, heads, size).transpose(1, 2) @ memory.keys
        weights = attention_weights(energy / math.sqrt(size), memory.is_padding)
        return (weights @ memory.values).transpose(1, 2).reshape_as(query), weights

"""The RNN Encoder-Decoder: Cho et al. 2014 (arXiv 1406.1078v3), appendix A.

Without its encoder it is the paper's RNN language model.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from s2s.s2s_models.batches import Batch
from s2s.s2s_models.fast.kernels import Dropout, tanh
from s2s.s2s_models.fast.linear import Linear
from s2s.s2s_models.interface import DecoderState, Loss, Model, NoMemory, Step
from s2s.s2s_models.layers.gated import GatedUnit, encoder_unit, initialise, maxout, read_each
from s2s.s2s_models.layers.output import OutputLayer
from s2s.s2s_models.layers.sequences import last_states
from s2s.s2s_models.networks.settings import ChoSettings
from s2s.s2s_models.settings import PAD, START


class _DecoderUnit(GatedUnit):
    """As the appendix prints it: the reset comes after the product, and gates the context too."""

    def advance(self, word: Tensor, context: Tensor, state: Tensor) -> Tensor:
        """`word` and `context` are each projected, (rows, 3n)."""
        sizes = [2 * state.shape[1], state.shape[1]]
        (word_gates, word), (context_gates, context) = word.split(sizes, 1), context.split(sizes, 1)
        update, reset = (word_gates + context_gates + self.gates(state)).sigmoid_().chunk(2, 1)
        candidate = tanh(word.addcmul(reset, context + self.candidate(state)))
        return torch.lerp(candidate, state.to(candidate.dtype), update)


class _Recurrent(NamedTuple):
    hidden: Tensor  # (rows, n): g
    to_unit: Tensor  # (rows, 3n): [C_z c; C_r c; C c]
    to_readout: Tensor  # (rows, 2l): O_c c


_State = DecoderState[NoMemory, _Recurrent]


class EncoderDecoder(Model[_State]):
    def __init__(self, settings: ChoSettings, source_words: int, target_words: int) -> None:
        super().__init__(target_words)
        m, n, pooled = settings.embedding, settings.hidden, 2 * settings.maxout
        self.has_encoder, self.sizes = settings.encoder, (n, 3 * n, pooled)
        self.dropout = Dropout(settings.dropout)
        if settings.encoder:
            self.source_embedding = nn.Embedding(source_words, m)
            self.encoder = encoder_unit(settings.encoder_cell, m, n, update_keeps=True)
            self.summary = Linear(n, n)  # V
            self.first_state = Linear(n, n)  # V'
            self.decoder_context = Linear(n, 3 * n, bias=False)  # [C_z; C_r; C]
            self.readout_context = Linear(n, pooled, bias=False)  # O_c
        self.target_embedding = nn.Embedding(target_words, m)
        self.decoder = _DecoderUnit(m, n)
        self.readout = Linear(n + m, pooled)  # [O_h, O_y]
        self.narrow = Linear(settings.maxout, m, bias=False)  # G_r
        self.output = OutputLayer(m, target_words)  # G_l
        initialise(self, settings.init)

    def encode(self, batch: Batch) -> _State:
        if not self.has_encoder:
            zeros = (self.output.bias.new_zeros(len(batch), size) for size in self.sizes)
            return DecoderState(NoMemory(), _Recurrent(*zeros))
        (states,) = read_each((self.encoder, self.dropout(self.source_embedding(batch.source))))
        summary = self.dropout(self.summary(last_states(states, batch.source == PAD)).tanh())  # c
        first = self.first_state(summary).tanh()  # g_0
        return DecoderState(
            NoMemory(),
            _Recurrent(first, self.decoder_context(summary), self.readout_context(summary)),
        )

    def step(self, tokens: Tensor, state: _State) -> Step[_State]:
        word, (hidden, to_unit, to_readout) = self._embed(tokens), state.recurrent
        hidden = self.decoder.advance(self.decoder.input(word), to_unit, hidden)
        state = DecoderState(state.memory, _Recurrent(hidden, to_unit, to_readout))
        return Step(self.output(self._read_out(word, hidden, to_readout)), state, None)

    def loss(self, batch: Batch, label_smoothing: float = 0.0) -> Loss:
        previous, target = self.teacher(batch)
        words, hiddens = self.dropout(self._embed(previous)), []
        hidden, to_unit, to_readout = self.encode(batch).recurrent
        for word in self.decoder.input(words.transpose(0, 1)).unbind(0):
            hiddens.append(hidden := self.decoder.advance(word, to_unit, hidden))
        features = self._read_out(words, torch.stack(hiddens, 1), to_readout.unsqueeze(1))
        return self.output.loss(features, target, label_smoothing)

    def _embed(self, tokens: Tensor) -> Tensor:
        words: Tensor = self.target_embedding(tokens)
        return words.masked_fill((tokens == START).unsqueeze(-1), 0)  # e(y_0) = 0

    def _read_out(self, word: Tensor, hidden: Tensor, context: Tensor) -> Tensor:
        pooled = maxout(self.readout(torch.cat([hidden, word], -1)) + context)  # s
        features: Tensor = self.narrow(self.dropout(pooled))
        return features

"""RNNsearch: Bahdanau, Cho and Bengio 2015 (arXiv 1409.0473v7), section 3 and appendix A.

Without attention it is that paper's RNNencdec.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from s2s.s2s_models.batches import Batch
from s2s.s2s_models.fast.kernels import Dropout
from s2s.s2s_models.fast.linear import Linear
from s2s.s2s_models.interface import DecoderState, Loss, Model, NoMemory, Step
from s2s.s2s_models.layers.attention import Annotations, additive_energy, attend
from s2s.s2s_models.layers.gated import GatedUnit, encoder_unit, initialise, maxout, read_each
from s2s.s2s_models.layers.output import OutputLayer
from s2s.s2s_models.layers.sequences import last_states, reverse_words
from s2s.s2s_models.networks.settings import BahdanauSettings
from s2s.s2s_models.settings import PAD, START


class _Recurrent(NamedTuple):
    hidden: Tensor  # (rows, n): s
    context: Tensor  # (rows, 2n), or (rows, n) without attention: c


_State = DecoderState[Annotations | NoMemory, _Recurrent]


class RNNsearch(Model[_State]):
    def __init__(self, settings: BahdanauSettings, source_words: int, target_words: int) -> None:
        super().__init__(target_words)
        m, n, align = settings.embedding, settings.hidden, settings.alignment
        self.has_attention, self.step_order = settings.attention, settings.step_order
        context = 2 * n if settings.attention else n
        self.dropout = Dropout(settings.dropout)
        self.source_embedding = nn.Embedding(source_words, m)
        self.forward_encoder = encoder_unit(settings.encoder_cell, m, n)
        self.first_state = Linear(n, n)  # W_s
        if settings.attention:
            self.backward_encoder = encoder_unit(settings.encoder_cell, m, n)
            self.query = Linear(n, align, bias=False)  # W_a
            self.key = Linear(2 * n, align)  # U_a
            self.energy = nn.Parameter(torch.zeros(align))  # v_a
        self.target_embedding = nn.Embedding(target_words, m)
        self.decoder = GatedUnit(m, n)
        self.decoder_context = Linear(context, 3 * n, bias=False)  # [C_z; C_r; C]
        self.readout = Linear(n + m + context, 2 * settings.maxout)  # [U_o, V_o, C_o]
        self.output = OutputLayer(settings.maxout, target_words)  # W_o
        if settings.tie_output:
            self.output.weight = self.target_embedding.weight
        initialise(self, settings.init)
        if settings.attention and settings.init == "paper":  # appendix B.1
            nn.init.normal_(self.query.weight, std=0.001)
            nn.init.normal_(self.key.weight, std=0.001)
        elif settings.attention:
            nn.init.normal_(self.energy, std=align**-0.5)

    def encode(self, batch: Batch) -> _State:
        is_padding = batch.source == PAD
        words = self.dropout(self.source_embedding(batch.source))
        if not self.has_attention:
            (forward,) = read_each((self.forward_encoder, words))
            context = self.dropout(last_states(forward, is_padding))
            return DecoderState(NoMemory(), _Recurrent(self.first_state(context).tanh(), context))
        forward, backward = read_each(
            (self.forward_encoder, words), (self.backward_encoder, reverse_words(words, is_padding))
        )
        backward = reverse_words(backward, is_padding)
        annotations = self.dropout(torch.cat([forward, backward], -1))  # eq. 7
        first = self.first_state(backward[:, 0]).tanh()  # s_0, A.2.2
        return DecoderState(
            Annotations(annotations, self.key(annotations), is_padding),
            _Recurrent(first, torch.zeros_like(annotations[:, 0])),
        )

    def step(self, tokens: Tensor, state: _State) -> Step[_State]:
        projected = self.decoder.input.of_words(self.target_embedding, tokens)
        state, attention = self._advance(tokens, projected, state)
        features = self._read_out(self.target_embedding(tokens), *state.recurrent)
        return Step(self.output(features), state, attention)

    def loss(self, batch: Batch, label_smoothing: float = 0.0) -> Loss:
        previous, target = self.teacher(batch)
        words = self.dropout(self.target_embedding(previous))
        projected = self.decoder.input(words.transpose(0, 1))  # one matmul for all positions
        state, steps = self.encode(batch), []
        for tokens, position in zip(previous.unbind(1), projected.unbind(0), strict=True):
            state, _ = self._advance(tokens, position, state)
            steps.append(state.recurrent)
        hidden, context = (torch.stack(part, 1) for part in zip(*steps, strict=True))
        features = self.dropout(self._read_out(words, hidden, context))
        return self.output.loss(features, target, label_smoothing)

    def _advance(self, tokens: Tensor, word: Tensor, state: _State) -> tuple[_State, Tensor | None]:
        """`word` is the previous word as the decoder's unit projects it, (rows, 3n)."""
        hidden, context = state.recurrent
        if self.step_order == "paper":
            context, attention = self._attend(hidden, state)
            hidden = self._update(word, hidden, context)  # s_i = f(s_{i-1}, y_{i-1}, c_i)
        else:
            # The authors' code updates first, so its attention has seen the previous word.
            is_first = (tokens == START).unsqueeze(1)
            hidden = torch.where(is_first, hidden, self._update(word, hidden, context))
            context, attention = self._attend(hidden, state)
        return DecoderState(state.memory, _Recurrent(hidden, context)), attention

    def _attend(self, hidden: Tensor, state: _State) -> tuple[Tensor, Tensor | None]:
        if not isinstance(memory := state.memory, Annotations):
            return state.recurrent.context, None
        energy = additive_energy(self.query(hidden), memory.keys, self.energy)  # A.1.2
        return attend(energy, memory)  # eqs. 5 and 6

    def _update(self, word: Tensor, hidden: Tensor, context: Tensor) -> Tensor:
        updated: Tensor = self.decoder(word + self.decoder_context(context), hidden)
        return updated

    def _read_out(self, word: Tensor, hidden: Tensor, context: Tensor) -> Tensor:
        return maxout(self.readout(torch.cat([hidden, word, context], -1)))  # t_i, A.2.2

"""RAS, the recurrent attentive summarizer: Chopra, Auli and Rush 2016, with the paper's symbols."""

import torch
from torch import Tensor, nn

from s2s.s2s_models.batches import Batch
from s2s.s2s_models.fast.kernels import Dropout, tanh
from s2s.s2s_models.fast.linear import Linear
from s2s.s2s_models.interface import DecoderState, Loss, Model, Step
from s2s.s2s_models.layers.attention import Annotations, attend, dot_energy
from s2s.s2s_models.layers.lstm import LSTMState
from s2s.s2s_models.layers.output import OutputLayer
from s2s.s2s_models.layers.sequences import windows
from s2s.s2s_models.networks.settings import ChopraSettings
from s2s.s2s_models.settings import PAD

_State = DecoderState[Annotations, LSTMState]  # an Elman network leaves the cell at zero


class RecurrentAttentiveSummarizer(Model[_State]):
    def __init__(self, settings: ChopraSettings, source_words: int, target_words: int) -> None:
        super().__init__(target_words)
        d, gates = settings.hidden, 1 if settings.cell == "elman" else 4
        self.settings = settings
        self.dropout = Dropout(settings.dropout)
        self.source_embedding = nn.Embedding(source_words, d)  # x; PAD's row is the dummy word
        self.position_embedding = nn.Embedding(settings.positions, d)  # l
        self.convolution = Linear((2 * settings.half_width + 1) * d, d, bias=False)  # B
        self.target_embedding = nn.Embedding(target_words, d)
        # An LSTM's gates are in torch's order. The word's share stands apart, so that training
        # computes it for all positions in one matmul.
        self.word_gates = Linear(d, gates * d, bias=False)  # W1
        self.state_gates = Linear(2 * d, gates * d, bias=False)  # [W2 W3]
        self.output = OutputLayer(2 * d, target_words)  # [W4 W5]
        for weight in self.parameters():
            nn.init.uniform_(weight, -settings.init_range, settings.init_range)

    def encode(self, batch: Batch) -> _State:
        source, is_padding = batch.source_words()
        words = self.dropout(self.source_embedding(source))
        places = torch.arange(source.shape[1], device=source.device)
        placed = words + self.position_embedding(places.clamp(max=self.settings.positions - 1))
        dummy = self.source_embedding.weight[PAD]
        placed = torch.where(is_padding.unsqueeze(2), dummy, placed)  # a
        keys = self.convolution(windows(placed, self.settings.half_width, dummy))  # z
        zeros = words.new_zeros(len(source), self.settings.hidden)
        return DecoderState(Annotations(words, keys, is_padding), LSTMState(zeros, zeros))

    def step(self, tokens: Tensor, state: _State) -> Step[_State]:
        word = self.word_gates.of_words(self.target_embedding, tokens)
        features, state, attention = self._advance(word, state)
        return Step(self.output(features), state, attention)

    def loss(self, batch: Batch, label_smoothing: float = 0.0) -> Loss:
        previous, target = self.teacher(batch)
        state, steps = self.encode(batch), []
        for word in self.word_gates(self.dropout(self.target_embedding(previous.T))).unbind(0):
            features, state, _ = self._advance(word, state)
            steps.append(features)
            if self.settings.backprop_steps and len(steps) % self.settings.backprop_steps == 0:
                state = DecoderState(state.memory, LSTMState(*map(Tensor.detach, state.recurrent)))
        return self.output.loss(self.dropout(torch.stack(steps, 1)), target, label_smoothing)

    def _advance(self, word: Tensor, state: _State) -> tuple[Tensor, _State, Tensor]:
        """Returns [h_t; c_t], the new state and α_t."""
        memory, (hidden, cell) = state.memory, state.recurrent
        context, attention = attend(dot_energy(hidden, memory.keys), memory)  # from h_{t-1}
        gates = word + self.state_gates(torch.cat([hidden, context], 1))
        if self.settings.cell == "elman":
            hidden = gates.sigmoid()
        else:
            enter, forget, candidate, leave = gates.chunk(4, 1)
            cell = torch.addcmul(forget.sigmoid() * cell, enter.sigmoid(), tanh(candidate))
            hidden = leave.sigmoid() * (tanh(cell) if self.settings.cell == "lstm-tanh" else cell)
        after = DecoderState(memory, LSTMState(hidden, cell))
        return torch.cat([hidden, context], 1), after, attention

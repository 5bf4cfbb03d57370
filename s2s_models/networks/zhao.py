"""Question generation with a maxout pointer and gated self-attention: Zhao et al. 2018.

The paper's six models are this one, with switches. There is one vocabulary: the words that can
be generated are the first of those that can be read.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from s2s.s2s_models.batches import Batch
from s2s.s2s_models.fast.kernels import Dropout, tanh
from s2s.s2s_models.fast.linear import Linear
from s2s.s2s_models.interface import DecoderState, Loss, Model, Step
from s2s.s2s_models.layers.attention import attention_weights
from s2s.s2s_models.layers.lstm import LSTMDecoder, LSTMEncoder, LSTMState
from s2s.s2s_models.layers.output import OutputLayer
from s2s.s2s_models.layers.pointer import Slots
from s2s.s2s_models.networks.settings import ZhaoSettings
from s2s.s2s_models.settings import RESERVED, START


class _Passage(NamedTuple):
    states: Tensor  # (batch, source, n): Û
    is_padding: Tensor  # (batch, source)
    slot_words: Tensor  # these three are the passage's `Slots`
    slot_of: Tensor
    slot_sources: Tensor

    @property
    def slots(self) -> Slots:
        return Slots(self.slot_words, self.slot_of, self.slot_sources)


_State = DecoderState[_Passage, LSTMState]


class QuestionGenerator(Model[_State]):
    def __init__(self, settings: ZhaoSettings, source_words: int, target_words: int) -> None:
        super().__init__(target_words)
        m, n, layers = settings.embedding, settings.hidden, settings.layers
        tag = settings.tag_embedding if settings.answer_tags else 0
        self.settings = settings
        self.dropout = Dropout(settings.outer_dropout)
        self.embedding = nn.Embedding(source_words, m)
        self.encoder = LSTMEncoder(m + tag, n // 2, layers, settings.dropout, bidirectional=True)
        self.between = Dropout(settings.dropout)  # no checkpoint could hold the state of cuDNN's
        self.decoder = LSTMDecoder(m, n, layers)
        self.output = OutputLayer(n, target_words)  # W_V
        if settings.answer_tags:
            self.tag_embedding = nn.Embedding(2, tag)
        if settings.self_attention:
            self.match = Linear(n, n, bias=False)  # W_s
            self.fuse = Linear(2 * n, 2 * n, bias=False)  # [W_f; W_g]
        if settings.attention:
            self.query = Linear(n, n, bias=False)  # W_a
            self.combine = Linear(2 * n, n, bias=False)  # W_b
        if settings.copy == "gate":
            self.gate = Linear(n, 1)

    @torch.no_grad()
    def freeze_vectors(self, vectors: Tensor) -> None:
        self.embedding.weight[:RESERVED] *= vectors.std()  # the symbols stay random, at that scale
        self.embedding.weight[RESERVED:] = vectors
        self.embedding.weight.requires_grad = False

    def encode(self, batch: Batch) -> _State:
        assert batch.copy_ids is not None
        source, is_padding = batch.source_words()
        states, last = self._read(batch)
        if self.settings.self_attention:
            states = self._gated_self_attention(states, is_padding)
        slots = Slots.of(batch.copy_ids[:, : source.shape[1]], source)
        return DecoderState(_Passage(states, is_padding, *slots), last)

    def self_attention(self, batch: Batch) -> Tensor:
        return self._matching(self._read(batch)[0], batch.source_words()[1])

    def _read(self, batch: Batch) -> tuple[Tensor, LSTMState]:
        source, is_padding = batch.source_words()
        lengths, longest = (batch.source_lengths - 1).clamp(min=1), source.shape[1]
        inputs = self.dropout(self.embedding(source))
        if self.settings.answer_tags:
            assert batch.tags is not None
            inputs = torch.cat([inputs, self.tag_embedding(batch.tags[:, :longest])], 2)  # [e; m]
        states, last = self.encoder(inputs, lengths, is_padding)  # U
        return states, last

    def _matching(self, states: Tensor, is_padding: Tensor) -> Tensor:
        energy = torch.bmm(self.match(states), states.mT)  # Uᵀ W_s u_t, for every t
        return attention_weights(energy, is_padding)

    def _gated_self_attention(self, states: Tensor, is_padding: Tensor) -> Tensor:
        matched = torch.bmm(self._matching(states, is_padding), states)  # s_t
        fused, gate = self.fuse(torch.cat([states, matched], 2)).chunk(2, 2)
        fused, gate = tanh(fused), gate.sigmoid()  # f_t and g_t
        return torch.lerp(states.to(fused.dtype), fused, gate)  # g ⊙ f + (1 − g) ⊙ u

    def step(self, tokens: Tensor, state: _State) -> Step[_State]:
        passage = state.memory
        previous = passage.slots.readable(tokens.view(len(passage.states), -1), self.target_words)
        decoded, recurrent = self._decode(previous.view(-1, 1), state.recurrent)
        # A sentence's hypotheses take the place of a target's positions.
        features, raw, attention = self._attend(decoded.view(*previous.shape, -1), passage)
        logits = self.output(features)
        if self.settings.copy != "none":
            logits = passage.slots.merge(logits, self._copy_scores(features, raw, passage, logits))
        attention = None if attention is None else attention.flatten(0, 1)
        return Step(logits.flatten(0, 1), DecoderState(passage, recurrent), attention)

    def loss(self, batch: Batch, label_smoothing: float = 0.0) -> Loss:
        assert batch.target is not None
        state, copies = self.encode(batch), self.settings.copy != "none"
        passage, target = state.memory, batch.target if copies else self.known(batch.target)
        previous = nn.functional.pad(target[:, :-1], (1, 0), value=START)
        previous = passage.slots.readable(previous, self.target_words)
        features, raw, _ = self._attend(self._decode(previous, state.recurrent)[0], passage)
        scores = self._copy_scores(features, raw, passage) if copies else None
        copy = None if scores is None else passage.slots.against(scores, target)
        return self.output.loss(features, target, label_smoothing, copy)

    def _decode(self, previous: Tensor, before: LSTMState) -> tuple[Tensor, LSTMState]:
        """d_t = LSTM(d_{t-1}, y_{t-1}). Nothing else is fed back, so one call reads a target."""
        return self.decoder.read(self.dropout(self.embedding(previous)), before, self.between)

    def _attend(
        self, decoded: Tensor, passage: _Passage
    ) -> tuple[Tensor, Tensor | None, Tensor | None]:
        """From d, (batch, t, n), to d̂, the raw scores r and their weights, (batch, t, source)."""
        if not self.settings.attention:
            return self.dropout(decoded), None, None
        raw = torch.bmm(self.query(decoded), passage.states.mT)  # r_t = Ûᵀ W_a d_t
        weights = attention_weights(raw, passage.is_padding)
        context = torch.bmm(weights, passage.states)  # c_t
        return self.dropout(tanh(self.combine(torch.cat([decoded, context], 2)))), raw, weights

    def _copy_scores(
        self, features: Tensor, raw: Tensor | None, passage: _Passage, logits: Tensor | None = None
    ) -> Tensor:
        """A repeated word scores the sum of its raw scores, or with the maxout pointer the most."""
        assert raw is not None
        if self.settings.copy != "gate":
            return passage.slots.scores(raw, "amax" if self.settings.copy == "maxout" else "sum")
        # p = (1 − g) softmax(gen) + g α. One softmax gives that, if these add up to the odds of g
        # times what the generated words add up to.
        logits = self.output(features) if logits is None else logits
        shares = passage.slots.scores(attention_weights(raw, passage.is_padding), "sum")
        total = logits.to(shares.dtype).logsumexp(2, keepdim=True) + self.gate(features)
        scores: Tensor = shares.clamp(min=torch.finfo(shares.dtype).tiny).log() + total
        return scores.masked_fill(shares.isinf(), -torch.inf)

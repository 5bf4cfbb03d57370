"""A feed-forward language model with an encoder: Rush, Chopra and Weston 2015.

With the attention encoder it is ABS. The comments give the paper's symbols.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from s2s.s2s_models.batches import Batch
from s2s.s2s_models.fast.kernels import Dropout, tanh
from s2s.s2s_models.fast.linear import Linear
from s2s.s2s_models.interface import DecoderState, Loss, Model, Step
from s2s.s2s_models.layers.attention import Annotations, attend, dot_energy
from s2s.s2s_models.layers.output import OutputLayer
from s2s.s2s_models.layers.sequences import windows
from s2s.s2s_models.networks.settings import RushSettings
from s2s.s2s_models.settings import START


class _Context(NamedTuple):
    words: Tensor  # (rows, C): y_c


_State = DecoderState[Annotations, _Context]


class FeedForwardSummarizer(Model[_State]):
    def __init__(self, settings: RushSettings, source_words: int, target_words: int) -> None:
        super().__init__(target_words)
        c, d, h, encoder = settings.context, settings.embedding, settings.hidden, settings.encoder
        self.settings, self.context = settings, c
        self.dropout = Dropout(settings.dropout)
        self.target_embedding = nn.Embedding(target_words, d)  # E
        self.hidden = Linear(c * d, h, bias=False)  # U
        self.output = OutputLayer(h if encoder == "none" else 2 * h, target_words)  # [V W]
        if encoder != "none":
            self.source_embedding = nn.Embedding(source_words, h)  # F
        if encoder == "conv":
            width = (2 * settings.half_width + 1) * h
            layers = range(settings.layers)
            self.filters = nn.ModuleList(Linear(width, h, bias=False) for _ in layers)  # Q_l
        if encoder == "attention":
            self.context_embedding = nn.Embedding(target_words, d)  # G
            self.query = Linear(c * d, h, bias=False)  # P

    @torch.no_grad()
    def start_epoch(self) -> None:
        settings = self.settings
        spares_source = settings.renormalise == "authors" and settings.encoder == "bag"
        for name, table in self.named_children():
            is_spared = spares_source and name == "source_embedding"
            if isinstance(table, nn.Embedding) and settings.max_norm and not is_spared:
                table.weight.renorm_(2, 0, settings.max_norm)

    def end_epoch(self) -> None:
        if self.settings.renormalise == "authors":
            self.start_epoch()

    def encode(self, batch: Batch) -> _State:
        source, is_padding = batch.source_words()
        before = _Context(source.new_full((len(source), self.settings.context), START))
        if self.settings.encoder == "none":
            return DecoderState(Annotations(source, source, is_padding), before)
        words = self.dropout(self.source_embedding(source)).masked_fill(is_padding[..., None], 0)
        if self.settings.encoder == "attention":
            q = self.settings.half_width
            values = torch.unflatten(windows(words, q), 2, (2 * q + 1, -1)).sum(2) / q
        elif self.settings.encoder == "conv":
            values = self._convolve(words, is_padding)
        else:
            values = words.sum(1) / (~is_padding).sum(1, keepdim=True)
        return DecoderState(Annotations(values, words, is_padding), before)

    def _convolve(self, words: Tensor, is_padding: Tensor) -> Tensor:
        for layer in self.filters:
            found = layer(windows(words, self.settings.half_width))  # b
            found = found.masked_fill(is_padding[..., None], -torch.inf)
            # An unpaired last position passes through the pooling alone.
            found = nn.functional.pad(found, (0, 0, 0, found.shape[1] % 2), value=-torch.inf)
            is_padding = is_padding[:, ::2]
            words = tanh(torch.unflatten(found, 1, (-1, 2)).amax(2))
            words = words.masked_fill(is_padding[..., None], 0)
        return words.masked_fill(is_padding[..., None], -torch.inf).amax(1)

    def step(self, tokens: Tensor, state: _State) -> Step[_State]:
        context = torch.cat([state.recurrent.words[:, 1:], tokens.unsqueeze(1)], 1)
        features, attention = self._features(context, state.memory)
        return Step(self.output(features), DecoderState(state.memory, _Context(context)), attention)

    def loss(self, batch: Batch, label_smoothing: float = 0.0) -> Loss:
        (previous, target), size = self.teacher(batch), self.settings.context
        contexts = nn.functional.pad(previous, (size - 1, 0), value=START).unfold(1, size, 1)
        features, _ = self._features(contexts.flatten(0, 1), self.encode(batch).memory)
        return self.output.loss(features.view(*target.shape, -1), target, label_smoothing)

    def _features(self, context: Tensor, memory: Annotations) -> tuple[Tensor, Tensor | None]:
        """[h; enc] for each row of `context`, (rows, C), which has equally many for each source."""
        parts = [tanh(self.hidden(self.dropout(self.target_embedding(context)).flatten(1)))]
        attention = None
        if self.settings.encoder == "attention":
            query = self.query(self.dropout(self.context_embedding(context)).flatten(1))  # P y′
            encoded, attention = attend(dot_energy(query, memory.keys), memory)
            parts.append(encoded)
        elif self.settings.encoder != "none":
            parts.append(memory.values.repeat_interleave(len(context) // len(memory.values), 0))
        return self.dropout(torch.cat(parts, 1)), attention

"""Stacked LSTMs: an encoder of padded sentences, and a decoder."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from s2s.s2s_models.fast import cpu, torch_private
from s2s.s2s_models.fast.cuda_graphs import is_recording
from s2s.s2s_models.fast.kernels import Dropout
from s2s.s2s_models.layers.sequences import last_states

_SATURATED = 1e4  # a gate's input at which its sigmoid is exactly 0 or 1


def full_precision(device: torch.device) -> torch.autocast:
    """Under autocast cuDNN may take fp16 whatever was asked, and the loss is not scaled for it."""
    return torch.autocast(device.type, enabled=False)


def _precision(device: torch.device, takes_bf16: bool) -> AbstractContextManager[Any]:
    """In bf16 the cell is rounded too, so only a network that was measured that way asks for it."""
    is_faster = device.type == "cpu" and cpu.gains_from_bf16()
    return nullcontext() if takes_bf16 and is_faster else full_precision(device)


class LSTMState(NamedTuple):
    hidden: Tensor  # (rows, layers, size), or (rows, size) for a single layer: h
    cell: Tensor  # the same shape: m

    @classmethod
    def of(cls, by_layer: Iterable[tuple[Tensor, Tensor]]) -> Self:
        return cls(*(torch.stack(part, 1) for part in zip(*by_layer, strict=True)))


class LSTMDecoder(nn.ModuleList):
    def __init__(self, inputs: int, hidden: int, layers: int, takes_bf16: bool = False) -> None:
        widths = [inputs, *[hidden] * (layers - 1)]
        super().__init__(nn.LSTM(width, hidden, batch_first=True) for width in widths)
        self._takes_bf16 = takes_bf16

    def read(self, below: Tensor, before: LSTMState, between: Dropout) -> tuple[Tensor, LSTMState]:
        """From (rows, target, inputs) to the top layer's states, and the state after them."""
        after = []
        with _precision(below.device, self._takes_bf16):
            for depth, layer in enumerate(self):
                first = tuple(part[None, :, depth].contiguous() for part in before)
                below, (hidden, cell) = layer(between(below) if depth else below, first)
                after.append((hidden[0], cell[0]))
        return below, LSTMState.of(after)


class LSTMEncoder(nn.Module):
    def __init__(
        self,
        inputs: int,
        hidden: int,
        layers: int,
        dropout: float,
        bidirectional: bool,
        takes_bf16: bool = False,
    ) -> None:
        """Each direction has `hidden` units. `dropout` applies between layers."""
        super().__init__()
        self.dropout, self._takes_bf16 = Dropout(dropout), takes_bf16
        widths = [inputs, *[2 * hidden if bidirectional else hidden] * (layers - 1)]
        self.layers = nn.ModuleList(
            nn.LSTM(width, hidden, batch_first=True, bidirectional=bidirectional)
            for width in widths
        )

    def forward(self, inputs: Tensor, lengths: Tensor, padding: Tensor) -> tuple[Tensor, LSTMState]:
        """The top layer's states, (batch, source, size), and the last state. Directions are joined.

        `lengths` is on the CPU, and `padding` is a mask, (batch, source).
        """
        after, states = [], inputs
        is_packed = inputs.is_cuda and not is_recording()
        packing = Packing.of(lengths, inputs) if is_packed else None
        with _precision(inputs.device, self._takes_bf16):
            for depth, layer in enumerate(self.layers):
                assert isinstance(layer, nn.LSTM)
                states = self.dropout(states) if depth else states
                if packing:
                    states, cell = packing.read(layer, states)
                else:
                    states, cell = _read_padded(layer, states, padding)
                size, last = layer.hidden_size, last_states(states, padding)
                hidden = torch.cat([last[:, :size], states[:, 0, size:]], 1)
                after.append((hidden, torch.cat(cell.unbind(0), 1)))
        return states.contiguous(), LSTMState.of(after)


class Packing(NamedTuple):
    """Where each word stands in a `PackedSequence`.

    torch's own packing takes a kernel for each position, and waits for the device to sort.
    """

    words: Tensor  # (words,): their places in (batch × source)
    rows: Tensor  # (batch,): each one's rank by length
    sizes: Tensor  # (longest,), on the CPU: how many rows reach each position

    @classmethod
    def of(cls, lengths: Tensor, inputs: Tensor) -> Self:
        lengths, order = lengths.sort(descending=True, stable=True)
        positions = torch.arange(int(lengths[0])).unsqueeze(1)
        is_word = positions < lengths
        indices = (order * inputs.shape[1] + positions)[is_word], order.argsort()
        words, rows = (index.to(inputs.device, non_blocking=True) for index in indices)
        return cls(words, rows, is_word.sum(1))

    def read(self, layer: nn.LSTM, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The states, and the last m, as `nn.LSTM` lays it out."""
        flat = inputs.flatten(0, 1)
        packed, (_, cell) = layer(PackedSequence(flat.index_select(0, self.words), self.sizes))
        zeros = packed.data.new_zeros(len(flat), packed.data.shape[1])
        states = zeros.index_copy(0, self.words, packed.data)
        return states.unflatten(0, inputs.shape[:2]), cell.index_select(1, self.rows)


def _read_padded(layer: nn.LSTM, inputs: Tensor, is_padding: Tensor) -> tuple[Tensor, Tensor]:
    """The same result without packing, which a CPU's fast kernel and a CUDA graph cannot take.

    One more input, which is 1 on padding, shuts the input gate and opens the forget gate. So the
    cell passes over padding unchanged, and the backward direction starts from zeros.
    """
    size = layer.hidden_size
    gates = torch.cat([inputs.new_full((size,), bias) for bias in (-_SATURATED, _SATURATED, 0, 0)])
    weights = [
        torch.cat([weight, gates.unsqueeze(1)], 1) if name.startswith("weight_ih") else weight
        for name, weight in layer.named_parameters()
    ]
    inputs = torch.cat([inputs, is_padding.unsqueeze(2).to(inputs.dtype)], 2)
    zeros = inputs.new_zeros(1 + layer.bidirectional, len(inputs), size)
    states, _, cell = torch_private.lstm(
        inputs,
        (zeros, zeros),
        weights,
        has_biases=True,
        num_layers=1,
        dropout=0.0,
        train=torch.is_grad_enabled(),
        bidirectional=layer.bidirectional,
        batch_first=True,
    )
    return states, cell

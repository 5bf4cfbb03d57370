"""What Cho 2014 and Bahdanau 2015 share: the gated recurrent unit, maxout and initial weights."""

from typing import Literal

import torch
from torch import Tensor, nn

from s2s.s2s_models.fast.gated_loop import gated_states
from s2s.s2s_models.fast.kernels import tanh
from s2s.s2s_models.fast.linear import Linear
from s2s.s2s_models.layers.lstm import full_precision


class GatedUnit(nn.Module):
    """The unit resets before the recurrent product, U (r ⊙ h).

    `nn.GRU` resets after it, and no choice of weights makes the two equal.
    """

    def __init__(self, inputs: int, hidden: int, update_keeps: bool = False) -> None:
        """z weighs the candidate (Bahdanau 2015), or with `update_keeps` the state (Cho 2014)."""
        super().__init__()
        self.input = Linear(inputs, 3 * hidden)  # [W_z; W_r; W]
        self.gates = Linear(hidden, 2 * hidden, bias=False)  # [U_z; U_r]
        self.candidate = Linear(hidden, hidden, bias=False)  # U
        self.update_keeps = update_keeps

    def squares(self) -> tuple[Tensor, ...]:
        return (*self.gates.weight.chunk(2), self.candidate.weight)

    def forward(self, projected: Tensor, state: Tensor) -> Tensor:
        """`projected` is (rows, 3 hidden), from `self.input`; `state` is (rows, hidden)."""
        hidden = state.shape[1]
        to_gates, to_candidate = projected.split([2 * hidden, hidden], 1)
        update, reset = (to_gates + self.gates(state)).sigmoid_().chunk(2, 1)
        candidate = tanh(to_candidate + self.candidate(reset * state))
        if self.update_keeps:
            return torch.lerp(candidate, state, update)  # z ⊙ h + (1 − z) ⊙ h~
        return torch.lerp(state, candidate, update)  # (1 − z) ⊙ h + z ⊙ h~

    def read(self, inputs: Tensor) -> Tensor:
        """Run from a zero state over (batch, source, inputs); returns (batch, source, hidden)."""
        projected = self.input(inputs.transpose(0, 1))
        state = projected.new_zeros(len(inputs), self.candidate.in_features)
        states = []
        for position in projected.unbind(0):
            state = self(position, state)
            states.append(state)
        return torch.stack(states, 1)


class TorchUnit(nn.GRU):
    """`nn.GRU` in an encoder's place. It is neither paper's unit, but cuDNN has a kernel for it."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__(inputs, hidden, batch_first=True)

    def squares(self) -> tuple[Tensor, ...]:
        return self.get_parameter("weight_hh_l0").chunk(3)

    def read(self, inputs: Tensor) -> Tensor:
        with full_precision(inputs.device):
            states: Tensor = self(inputs)[0]
        return states


def read_each(*pairs: tuple[GatedUnit | TorchUnit, Tensor]) -> list[Tensor]:
    """Each unit's `read` of its own inputs. The units and the inputs are alike in shape."""
    gated = [(unit, inputs) for unit, inputs in pairs if isinstance(unit, GatedUnit)]
    if gated and pairs[0][1].is_cuda:
        return read_together(*gated)
    return [unit.read(inputs) for unit, inputs in pairs]


def read_together(*pairs: tuple[GatedUnit, Tensor]) -> list[Tensor]:
    states = gated_states(
        torch.stack([unit.input(inputs.transpose(0, 1)) for unit, inputs in pairs], 1),
        torch.stack([unit.gates.weight for unit, _ in pairs]),
        torch.stack([unit.candidate.weight for unit, _ in pairs]),
        pairs[0][0].update_keeps,
    )
    return [*states.permute(1, 2, 0, 3).unbind(0)]


def maxout(values: Tensor) -> Tensor:
    """The larger of each neighbouring pair along the last axis."""
    return torch.unflatten(values, -1, (-1, 2)).max(-1).values


def encoder_unit(
    cell: Literal["paper", "torch"], inputs: int, hidden: int, update_keeps: bool = False
) -> GatedUnit | TorchUnit:
    return GatedUnit(inputs, hidden, update_keeps) if cell == "paper" else TorchUnit(inputs, hidden)


@torch.no_grad()
def initialise(model: nn.Module, init: Literal["paper", "glorot"]) -> None:
    """N(0, 0.01²), or with `glorot` larger weights, which suit Adam and short trainings.

    Either way biases are zero, and each recurrent matrix is orthogonal.
    """
    for weight in model.parameters():
        if weight.dim() == 1:
            weight.zero_()
        elif init == "paper":
            weight.normal_(std=0.01)
        else:
            nn.init.xavier_uniform_(weight)
    for unit in model.children():
        if isinstance(unit, GatedUnit | TorchUnit):
            for square in unit.squares():
                nn.init.orthogonal_(square)
        elif isinstance(unit, nn.Embedding) and init == "glorot":
            unit.weight.normal_(std=unit.embedding_dim**-0.5)

"""Attention: its two energy functions, its weights and its context vector."""

from typing import NamedTuple

import torch
from torch import Tensor

from s2s.s2s_models.fast.kernels import tanh


class Annotations(NamedTuple):
    """What attention reads."""

    values: Tensor  # (batch, source, size)
    keys: Tensor  # (batch, source, align): projected once per sentence
    is_padding: Tensor  # (batch, source)


def additive_energy(query: Tensor, keys: Tensor, vector: Tensor) -> Tensor:
    """vᵀ tanh(query + key). `query` is (rows, align); returns (batch, width, source)."""
    query = query.view(len(keys), -1, 1, keys.shape[-1])
    return tanh(query + keys.unsqueeze(1)) @ vector


def dot_energy(query: Tensor, keys: Tensor) -> Tensor:
    """queryᵀ key. `query` is (rows, align); returns (batch, width, source)."""
    return torch.bmm(query.view(len(keys), -1, keys.shape[-1]), keys.transpose(1, 2))


def attention_weights(energy: Tensor, is_padding: Tensor) -> Tensor:
    """The softmax of (batch, width, source) over the source's words."""
    # With no type, autocast would copy them to fp32, and the next product back again.
    return energy.masked_fill(is_padding.unsqueeze(1), -torch.inf).softmax(-1, energy.dtype)


def attend(energy: Tensor, memory: Annotations) -> tuple[Tensor, Tensor]:
    """From (batch, width, source) to the context (rows, size) and the weights (rows, source)."""
    weights = attention_weights(energy, memory.is_padding)
    return torch.bmm(weights, memory.values).flatten(0, 1), weights.flatten(0, 1)

"""Every use of torch beyond its documented API. pyproject.toml bounds torch's version for these."""

from collections.abc import Callable
from copy import copy
from typing import Any

import torch
from torch import Tensor, nn

CPU = torch.cpu.get_capabilities()
lstm, lstm_cell = torch.lstm, torch.lstm_cell  # the kernels behind `nn.LSTM` and `nn.LSTMCell`
tanh_backward = torch.ops.aten.tanh_backward


def onednn_linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    outputs: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
    return outputs


def onednn_packed(weight: Tensor) -> Tensor:
    packed: Tensor = torch.ops.mkldnn._reorder_linear_weight(weight, 64)
    return packed


def onednn_int8(weight: Tensor, scales: Tensor) -> Callable[[Tensor], Tensor]:
    """From bytes, in which 128 is zero, to their product with `weight`ᵀ, times `scales`."""
    packed, zeros = torch.ops.onednn.qlinear_prepack(weight, None), torch.zeros(len(weight)).long()
    rest = None, 1.0, 0, torch.float32, "none", list[float](), ""  # no bias, and nothing after
    return lambda x: torch.ops.onednn.qlinear_pointwise(x, 1.0, 128, packed, scales, zeros, *rest)


def scale_or_skip(fused_optimizer: Any, divisor: Tensor | None, is_skipped: Tensor) -> None:
    """A fused kernel reads both as it goes, which saves a pass over the gradients and a wait."""
    fused_optimizer.grad_scale, fused_optimizer.found_inf = divisor, is_skipped.float()


def with_children(module: nn.Module, children: dict[str, nn.Module]) -> Any:
    """A shallow copy of `module`, with some of its children replaced."""
    changed = copy(module)
    changed._modules = module._modules | children
    return changed

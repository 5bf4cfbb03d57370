"""Products in 8-bit integers, for `decode.fast`. Each row has its own scale, whatever its batch."""

import torch
from torch import Tensor

from s2s.s2s_models.fast import torch_private

# A CPU without VNNI adds two products in 16 bits, which larger weights would overflow.
_MOST_WEIGHT, _MOST_INPUT = 63, 127


def rounded_weight(weight: Tensor) -> tuple[Tensor, Tensor]:
    """The integers, and what each row of them is to be multiplied by."""
    scales = _scales(weight, _MOST_WEIGHT)
    return (weight / scales).round_().to(torch.int8), scales.flatten()


class Int8Matrix:
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self._product, self._bias = torch_private.onednn_int8(*rounded_weight(weight)), bias

    def __call__(self, inputs: Tensor) -> Tensor:
        scales = _scales(inputs, _MOST_INPUT)
        found = self._product((inputs / scales).add_(128.5).to(torch.uint8))  # which rounds down
        if self._bias is None:
            return found.mul_(scales)
        return torch.addcmul(self._bias, found, scales, out=found)


def _scales(rows: Tensor, most: int) -> Tensor:
    return rows.abs().amax(1, keepdim=True).clamp_(min=1e-20).div_(most)

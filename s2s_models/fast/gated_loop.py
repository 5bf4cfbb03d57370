"""Gated units over whole sequences, side by side, in 13 kernels a position for all of them.

Autograd takes about 40 for each unit, and a GPU spends its time on launching them.
"""

from typing import Any

import torch
from torch import Tensor


def gated_states(projected: Tensor, gates: Tensor, candidate: Tensor, update_keeps: bool) -> Tensor:
    """From `projected`, (source, units, batch, 3n), to the states, (source, units, batch, n).

    `gates` is (units, 2n, n) and `candidate` (units, n, n), as in `GatedUnit`.
    """
    weights = (weight.to(projected.dtype) for weight in (gates, candidate))
    states: Tensor = _Loop.apply(projected, *weights, update_keeps)
    return states


class _Loop(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, projected: Tensor, gates: Tensor, candidate: Tensor, keeps: bool
    ) -> Tensor:
        size = candidate.shape[-1]
        opened, new = (
            part.clone(memory_format=torch.contiguous_format)
            for part in projected.split([2 * size, size], -1)
        )
        states, reset_states = new.new_zeros(len(new) + 1, *new.shape[1:]), torch.empty_like(new)
        for at, state in enumerate(states[:-1]):
            update, reset = opened[at].baddbmm_(state, gates.mT).sigmoid_().chunk(2, -1)
            torch.mul(reset, state, out=reset_states[at])
            own = new[at].baddbmm_(reset_states[at], candidate.mT).tanh_()
            start, end = (own, state) if keeps else (state, own)
            torch.lerp(start, end, update, out=states[at + 1])
        context.keeps = keeps
        context.save_for_backward(gates, candidate, opened, new, states[:-1], reset_states)
        return torch.clone(states[1:])

    @staticmethod
    def backward(context: Any, *d_outputs: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        gates, candidate, opened, new, before, reset_states = context.saved_tensors
        update, reset = opened.chunk(2, -1)
        kept, change = (update, before - new) if context.keeps else (1 - update, new - before)
        # These begin as the factors that need no later position, and end as the gradients.
        d_new = (1 - kept) * (1 - new * new)
        d_opened = torch.cat([change, before], -1) * opened * (1 - opened)
        d_update, d_reset = d_opened.chunk(2, -1)
        d_states = d_outputs[0].clone(memory_format=torch.contiguous_format)
        for at in reversed(range(len(new))):
            d_reset_state = torch.bmm(d_new[at].mul_(d_states[at]), candidate)
            d_update[at].mul_(d_states[at])
            d_reset[at].mul_(d_reset_state)
            if at:
                earlier = d_states[at - 1].addcmul_(d_states[at], kept[at])
                earlier.addcmul_(d_reset_state, reset[at]).baddbmm_(d_opened[at], gates)
        d_gates = torch.einsum("tubo,tubi->uoi", d_opened, before)
        d_candidate = torch.einsum("tubo,tubi->uoi", d_new, reset_states)
        return torch.cat([d_opened, d_new], -1), d_gates, d_candidate, None

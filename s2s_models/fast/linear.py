"""`Linear`, which does once for a whole batch what `nn.Linear` does at every position.

It takes its weights' gradient in one matmul, and on a CPU lays them out for the kernel once.
"""

from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from s2s.s2s_models.fast import cpu, torch_private
from s2s.s2s_models.fast.int8 import Int8Matrix

SMALLEST = 2**14  # weights; with fewer, Python's own time outweighs the gain
_ROW_STEP = 8  # oneDNN compiles a kernel for each number of rows, which a search keeps changing

_Layers = MutableMapping["Linear", "_Prepared"]
_PREPARED: ContextVar[_Layers | None] = ContextVar("prepared", default=None)
_IN_INT8 = ContextVar("in int8", default=False)


@contextmanager
def fixed_weights() -> Iterator[None]:
    """A promise that no weight changes inside, and that at most one backward pass follows."""
    outer = _PREPARED.get()
    token = _PREPARED.set(WeakKeyDictionary() if outer is None else outer)
    try:
        yield
    finally:
        _PREPARED.reset(token)


@contextmanager
def rounded_weights() -> Iterator[None]:
    """As `fixed_weights`, with no backward pass. Where a CPU gains by it, layers use int8."""
    layers, is_rounded = _PREPARED.set(WeakKeyDictionary()), _IN_INT8.set(True)
    try:
        yield
    finally:
        _PREPARED.reset(layers)
        _IN_INT8.reset(is_rounded)


class Linear(nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        if (prepared := self._prepared()) is None:
            return super().forward(inputs)
        if inputs.dim() == 2:
            return prepared(inputs)
        return torch.unflatten(prepared(inputs.flatten(0, -2)), 0, inputs.shape[:-1])

    def of_words(self, embedding: nn.Embedding, words: Tensor) -> Tensor:
        """`self(embedding(words))` in a search, which meets the same words again and again."""
        if (prepared := self._prepared()) is None or torch.is_grad_enabled():
            return self.forward(embedding(words))
        if prepared.table is None:
            size = embedding.num_embeddings
            prepared.table = self.weight.new_empty(size, self.out_features), words.new_zeros(size)
        table, is_known = prepared.table
        if len(new := words[is_known[words] == 0].unique()):
            table[new], is_known[new] = prepared(embedding(new)), 1
        return table.index_select(0, words)

    def _prepared(self) -> "_Prepared | None":
        layers = _PREPARED.get()
        gains = self.weight.numel() >= SMALLEST if self.weight.is_cpu else torch.is_grad_enabled()
        if layers is None or not gains:
            return None
        if (prepared := layers.get(self)) is None:
            prepared = layers[self] = _Prepared(self.weight, self.bias)
        return prepared


def matmul_dtype(weight: Tensor) -> torch.dtype:
    device = weight.device.type
    return torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else weight.dtype


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """inputs weightᵀ + bias, with no gradient."""
    if weight.is_mkldnn or (cpu.MKL_IS_SLOW and _suits_onednn(weight)):
        # On a strided weight oneDNN takes its reference kernel, which is far slower.
        is_dense = weight.is_mkldnn or weight.T.is_contiguous()
        weight = weight if is_dense else weight.contiguous()
        return torch_private.onednn_linear(inputs, weight, bias)
    return nn.functional.linear(inputs, weight, bias)


def weight_gradient(inputs: Tensor, d_outputs: Tensor) -> Tensor:
    """d_outputsᵀ inputs, by whichever way copies less.

    oneDNN copies its first matrix if that is transposed, and autograd a transposed result.
    """
    (rows, ins), outs = inputs.shape, d_outputs.shape[1]
    if cpu.MKL_IS_SLOW and inputs.is_cpu and (rows + outs) * ins < rows * outs:
        return linear(inputs.T, d_outputs.T).T
    return linear(d_outputs.T, inputs.T)


def _suits_onednn(weight: Tensor) -> bool:
    has_onednn = torch.backends.mkl.is_available() and torch.backends.mkldnn.enabled
    is_native = weight.dtype == torch.bfloat16 and cpu.gains_from_bf16()
    return bool(weight.is_cpu and has_onednn and (weight.dtype == torch.float32 or is_native))


class _Matrix:
    """A weight that is packed at its second use, since a single matmul packs it anyway."""

    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        self._weight, self._bias, self._uses = weight, bias, 0

    def __call__(self, inputs: Tensor) -> Tensor:
        self._uses += 1
        if self._uses == 2 and _suits_onednn(self._weight):
            self._weight = torch_private.onednn_packed(self._weight)
        return linear(inputs, self._weight, self._bias)


class _Uses:
    """One layer's matmuls in one forward and backward pass."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self.type = matmul_dtype(weight)
        weight = weight.detach().to(self.type)
        matrix = Int8Matrix if _IN_INT8.get() and _suits_onednn(weight) else _Matrix
        self.forward = matrix(weight, None if bias is None else bias.detach().to(self.type))
        self.backward = _Matrix(weight.T)
        self.saved: list[tuple[Tensor, Tensor]] = []  # each use's inputs, and its outputs' gradient


class _Prepared:
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self._uses = _Uses(weight, bias)
        self._link = _WeightGradient.apply(weight, bias, self._uses)
        self.table: tuple[Tensor, Tensor] | None = None  # see `Linear.of_words`

    def __call__(self, inputs: Tensor) -> Tensor:
        inputs, rows = inputs.to(self._uses.type), len(inputs)
        if torch.is_grad_enabled():
            found: Tensor = _Matmul.apply(inputs, self._link, self._uses)
            return found
        if padding := -rows % _ROW_STEP:
            inputs = nn.functional.pad(inputs, (0, 0, 0, padding))
        return self._uses.forward(inputs)[:rows]


class _Matmul(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, link: Tensor, uses: _Uses) -> Tensor:
        context.uses = uses
        context.save_for_backward(inputs)
        return uses.forward(inputs)

    @staticmethod
    def backward(context: Any, *d_outputs: Tensor) -> tuple[Tensor | None, None, None]:
        gradient = d_outputs[0].contiguous()
        if context.needs_input_grad[1]:
            # Detached, or a pass that fails would leave a cycle that is never collected.
            context.uses.saved.append((context.saved_tensors[0].detach(), gradient))
        return context.uses.backward(gradient) if context.needs_input_grad[0] else None, None, None


class _WeightGradient(torch.autograd.Function):
    """Every `_Matmul` reads its empty output, so autograd comes here after the last of them."""

    @staticmethod
    def forward(context: Any, weight: Tensor, bias: Tensor | None, uses: _Uses) -> Tensor:
        context.uses = uses
        return weight.new_empty(0)

    @staticmethod
    def backward(context: Any, *unused: Tensor) -> tuple[Tensor, Tensor | None, None]:
        saved, context.uses.saved = context.uses.saved, []
        joined = saved[0] if len(saved) == 1 else map(torch.cat, zip(*saved, strict=True))
        inputs, d_outputs = joined
        d_bias = d_outputs.sum(0) if context.needs_input_grad[1] else None
        return weight_gradient(inputs, d_outputs), d_bias, None

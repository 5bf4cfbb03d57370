"""The simulated device's tensors, its rules for each operation, and what it counts."""

import math
import sys
import weakref
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

aten = torch.ops.aten
KERNELS = Counter()  # by operation
WAITS = Counter()  # of the host for the device, by the line of s2s that waits
GENERATOR = torch.Generator()

_COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
_INDEXING = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}
# Their results' values or shapes are needed on the host.
_READ_BACK = {aten._local_scalar_dense, aten.nonzero, aten.unique_dim, aten._unique2}
_READ_BACK |= {aten.masked_select, aten.equal, aten.is_nonzero, aten.item}
_ONLY_ALLOCATE = {aten.empty, aten.empty_like, aten.empty_strided, aten.new_empty}
_ONLY_ALLOCATE |= {aten.new_empty_strided, aten.detach, aten._unsafe_view}


class _Memory:
    def __init__(self):
        self.capacity, self.held, self.peak, self._storages = math.inf, 0, 0, set()

    def take(self, storage):
        if (identity := id(storage)) in self._storages:
            return
        if self.held + (size := storage.nbytes()) > self.capacity:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        self._storages.add(identity)
        self.held += size
        self.peak = max(self.peak, self.held)
        weakref.finalize(storage, self._release, identity, size)

    def _release(self, identity, size):
        self._storages.remove(identity)
        self.held -= size


MEMORY = _Memory()


class OnGpu(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, inner):
        MEMORY.take(inner.untyped_storage())
        with torch.inference_mode(inner.is_inference()):
            tensor = torch.Tensor._make_wrapper_subclass(
                cls,
                inner.shape,
                strides=inner.stride(),
                storage_offset=inner.storage_offset(),
                dtype=inner.dtype,
                device=torch.device("cuda", 0),
            )
        tensor.inner = inner
        return tensor

    def __repr__(self):
        return f"OnGpu({self.inner})"

    def tolist(self):
        _wait()
        return self.inner.tolist()

    def numpy(self, **options):
        raise TypeError("can't convert cuda:0 device type tensor to numpy")

    @classmethod
    def __torch_dispatch__(cls, function, types, arguments=(), named=None):
        return _run(function, arguments, named or {})


class _Factories(TorchDispatchMode):
    """Meets the operations that make a tensor on the device out of none."""

    def __torch_dispatch__(self, function, types, arguments=(), named=None):
        return _run(function, arguments, named or {})


@contextmanager
def running():
    with _Factories(), torch.autograd.set_multithreading_enabled(False):
        yield


def _wait():
    frame = sys._getframe()
    while frame.f_back and not frame.f_globals.get("__name__", "").startswith("s2s."):
        frame = frame.f_back
    WAITS[f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}"] += 1


def _bare(value):
    return value.inner if isinstance(value, OnGpu) else value


def _run(function, arguments, named):
    tensors = [x for x in tree_leaves((arguments, named)) if isinstance(x, torch.Tensor)]
    reads_gpu = any(isinstance(x, OnGpu) for x in tensors)
    wanted = named.get("device")
    writes_gpu = reads_gpu if wanted is None else torch.device(wanted).type == "cuda"
    if not (reads_gpu or writes_gpu):
        return function(*arguments, **named)
    if function.has_kernel_for_dispatch_key(_COMPOSITE):  # inference mode hands these over whole
        with _Factories():
            return function._op_dk(_COMPOSITE, *arguments, **named)

    operation = function.overloadpacket
    if operation is aten.copy_:
        writes_gpu = isinstance(arguments[0], OnGpu)
    _check(function, arguments, named, tensors, writes_gpu)
    if operation is aten._pack_padded_sequence:  # it copies each run of positions by itself
        KERNELS[operation.__name__] += len(arguments[1].unique())
    elif not (function.is_view or operation in _ONLY_ALLOCATE):
        KERNELS[operation.__name__] += 1
    found = _compute(function, *tree_map(_bare, (arguments, named)))
    if operation is aten._pack_padded_sequence:
        return OnGpu(found[0]), found[1]
    given = {id(_bare(x)): x for x in tensors} if function._schema.is_mutable else {}

    def placed(value):
        if id(value) in given:
            return given[id(value)]
        return OnGpu(value) if writes_gpu and isinstance(value, torch.Tensor) else value

    return tree_map(placed, found)


def _check(function, arguments, named, tensors, writes_gpu):
    """Raises what CUDA would, and counts a wait where it would wait."""
    operation, on_host = function.overloadpacket, [x for x in tensors if not isinstance(x, OnGpu)]
    if function.namespace == "mkldnn":
        raise RuntimeError(f"{function} has no CUDA kernel")
    if operation in (aten.copy_, aten._to_copy):
        is_queued = named.get("non_blocking") or any(x is True for x in arguments)
        is_fill = operation is aten.copy_ and not arguments[1].dim()
        if not writes_gpu or (on_host and not (is_queued or is_fill)):
            _wait()
    elif operation in _INDEXING:
        indexed, indices, *values = arguments
        if not isinstance(indexed, OnGpu):
            raise RuntimeError("indices should be on the same device as the indexed tensor (cpu)")
        if values and not isinstance(values[0], OnGpu) and values[0].numel() > 1:
            raise RuntimeError(f"{function}: Expected all tensors to be on the same device")
        given = [index for index in indices if index is not None]
        if any(x.dtype == torch.bool or not isinstance(x, OnGpu) for x in given):
            _wait()
    elif operation is aten._pack_padded_sequence:
        if isinstance(arguments[1], OnGpu):
            raise RuntimeError("'lengths' argument should be a 1D CPU int64 tensor")
    elif len(on_host) < len(tensors):
        is_written = function._schema.is_mutable and any(arguments[0] is x for x in on_host)
        if is_written or any(x.dim() for x in on_host):
            raise RuntimeError(f"{function}: Expected all tensors to be on the same device")
    if operation in _READ_BACK:
        _wait()


def _compute(function, arguments, named):
    if named.get("device") is not None:
        named["device"] = torch.device("cpu")
    with torch._C._DisableAutocast():
        if function.overloadpacket is aten._thnn_fused_lstm_cell:
            return _lstm_cell(*arguments)
        if torch.Tag.nondeterministic_seeded not in function.tags:
            return function(*arguments, **named)
        with torch.random.fork_rng(devices=[]):  # the device has a generator of its own
            torch.set_rng_state(GENERATOR.get_state())
            found = function(*arguments, **named)
            GENERATOR.set_state(torch.get_rng_state())
        return found


def _lstm_cell(from_input, from_state, cell, *biases):
    """Only CUDA has this kernel."""
    gates = sum((bias for bias in biases if bias is not None), from_input + from_state)
    enter, forget, candidate, leave = gates.chunk(4, 1)
    cell = forget.sigmoid() * cell + enter.sigmoid() * candidate.tanh()
    return leave.sigmoid() * cell.tanh(), cell, gates

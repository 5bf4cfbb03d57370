"""What a CUDA graph does, on a CPU: the same kernels again, on the same memory, with no Python."""

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

_READ_BACK = {"aten::_local_scalar_dense", "aten::nonzero", "aten::_unique2", "aten::lift_fresh"}


def _alias(value):
    """A later call may change a tensor's shape in place."""
    return value.view_as(value) if torch.is_tensor(value) else value


class _Tape(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, kernel, types, args=(), kwargs=None):
        assert kernel._schema.name not in _READ_BACK, f"a graph cannot hold {kernel}"
        found = kernel(*args, **kwargs or {})
        frozen = [*map(_alias, args)]
        written = [*map(_alias, tree_leaves(found))]
        self.calls.append((kernel, frozen, kwargs or {}, written))
        return found


class TapeRecorder:
    replays = 0

    @staticmethod
    def suits(device):
        return True

    def warm_up(self, work):
        return work()

    def record(self, work):
        with _Tape() as tape:
            outputs = work()
        has_just_run = [True]  # unlike a graph, the tape does the work as it records

        @torch.inference_mode()
        def replay():
            if has_just_run:
                return has_just_run.clear()
            TapeRecorder.replays += 1
            for kernel, args, kwargs, written in tape.calls:
                for place, found in zip(written, tree_leaves(kernel(*args, **kwargs)), strict=True):
                    if torch.is_tensor(place) and place.data_ptr() != found.data_ptr():
                        place.copy_(found)

        return replay, outputs

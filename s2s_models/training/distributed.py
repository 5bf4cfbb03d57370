"""The processes that share one training. Usually there is only one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TypeVar

import torch
import torch.distributed as dist
from torch import Tensor

from s2s.errors import S2SError
from s2s.s2s_models.device import tried_device

T = TypeVar("T")

_LONGEST_WAIT = timedelta(days=1)  # the others wait while rank 0 validates


@contextmanager
def joined(rank: int, size: int, rendezvous: Path) -> Iterator[None]:
    """Join the others on this machine. `rendezvous` is a file that does not exist yet."""
    for name in ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"):
        os.environ.setdefault(name, "lo")
    if has_gpus := torch.cuda.is_available():
        torch.cuda.set_device(rank)
        if obstacle := tried_device().obstacle:  # on the CPU it would never meet the others
            raise S2SError(obstacle)
    dist.init_process_group(
        "nccl" if has_gpus else "gloo",
        store=dist.FileStore(str(rendezvous), size),  # type: ignore[attr-defined]
        rank=rank,
        world_size=size,
        timeout=_LONGEST_WAIT,
    )
    yield
    dist.destroy_process_group()  # not after an error, when it could wait for the others for ever


class ProcessGroup:
    def __init__(self) -> None:
        is_joined = dist.is_available() and dist.is_initialized()
        self.rank, self.size = (dist.get_rank(), dist.get_world_size()) if is_joined else (0, 1)
        self.is_rank0 = self.rank == 0

    def add_up(self, tensors: list[Tensor]) -> None:
        """Each becomes its sum over the processes."""
        if self.size > 1:
            for pending in [dist.all_reduce(tensor, async_op=True) for tensor in tensors]:
                pending.wait()

    def broadcast_from_rank0(self, value: T) -> T:
        values = [value]
        if self.size > 1:
            dist.broadcast_object_list(values)
        return values[0]

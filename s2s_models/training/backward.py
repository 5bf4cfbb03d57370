"""One batch's gradient, which is the same for any number of devices and micro-batches."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from typing import Any, NamedTuple

import torch
from torch import Tensor

from s2s.s2s_models.batches import Batch, Corpus
from s2s.s2s_models.device import Room
from s2s.s2s_models.fast import cuda_graphs
from s2s.s2s_models.fast.allocator import Heap
from s2s.s2s_models.fast.cpu import gains_from_bf16
from s2s.s2s_models.fast.linear import fixed_weights
from s2s.s2s_models.interface import Model
from s2s.s2s_models.ragged import Rows
from s2s.s2s_models.settings import TrainSettings
from s2s.s2s_models.training.distributed import ProcessGroup

_MOST_GRAPHS = 1000


class LocalBatch(NamedTuple):
    """This process's part of a batch."""

    rows: Rows
    micro_batches: list[Batch]
    counts: bool  # false for a dummy, in a batch with fewer pairs than there are devices
    pairs: int  # of the whole batch
    tokens: int  # of the whole batch's targets


class Gradient:
    def __init__(
        self,
        model: Model[Any],
        corpus: Corpus,
        settings: TrainSettings,
        group: ProcessGroup,
        say: Callable[[str], None] = lambda message: None,
    ) -> None:
        self._model, self._corpus, self._settings, self._group = model, corpus, settings, group
        self._device, self._mixed = model.device, _takes_bf16(settings.precision, model.device)
        self._heap, self._trained = Heap(), [x for x in model.parameters() if x.requires_grad]
        halved = "the GPU's memory ran out, so it goes on with micro_batch: {}"
        self._room = Room(settings.micro_batch, lambda rows: say(halved.format(rows)))
        is_recorded = settings.cuda_graphs and cuda_graphs.Recorder.suits(self._device)
        self._graphs = cuda_graphs.Graphs(_MOST_GRAPHS) if is_recorded else None
        # A graph adds to the very tensors that it was recorded with.
        self._fixed_gradients = [torch.zeros_like(x) for x in self._trained if is_recorded]

    def prefetch(self, batches: Iterable[Rows]) -> Iterator[LocalBatch]:
        """Each local batch is built while the one before it trains."""
        with ThreadPoolExecutor(1) as pool:
            futures = (pool.submit(self._local_batch, rows) for rows in batches)
            for future, _ in pairwise(chain(futures, [None])):
                assert future
                yield future.result()

    def _local_batch(self, rows: Rows) -> LocalBatch:
        own = rows[self._group.rank :: self._group.size]
        taken = own if len(own) else rows[:1]
        assert self._corpus.target is not None
        tokens = int(self._corpus.target.lengths(rows).sum()) + len(rows)
        batches = self._cut(taken, self._room.rows or len(taken))
        return LocalBatch(taken, batches, bool(len(own)), len(rows), tokens)

    def _cut(self, rows: Rows, size: int) -> list[Batch]:
        batches = [self._corpus.batch(rows[at : at + size]) for at in range(0, len(rows), size)]
        if self._graphs:
            batches = [batch.widened(cuda_graphs.WIDTH_STEP) for batch in batches]
        return [batch.pinned() for batch in batches] if self._device.type == "cuda" else batches

    def add(self, local: LocalBatch) -> Tensor:
        """Returns the whole batch's summed loss. Nothing here waits for the device."""
        self._heap.release_holes()
        nll = self._room.fitted(len(local.rows), partial(self._passes, local))
        for trained in self._trained if self._group.size > 1 else ():
            if trained.grad is None:  # LayerDrop skips other layers in each process
                trained.grad = torch.zeros_like(trained)
        # Only now do the processes meet, so that each can run out of memory by itself.
        self._group.add_up([nll, *(x.grad for x in self._trained if x.grad is not None)])
        return nll

    def _passes(self, local: LocalBatch, size: int) -> Tensor:
        batches = local.micro_batches
        if len(batches[0]) > size:
            self._graphs = self._graphs and cuda_graphs.Graphs(_MOST_GRAPHS)
            batches = self._cut(local.rows, size)
        for trained in self._trained:
            trained.grad = None
        for trained, place in zip(self._trained, self._fixed_gradients, strict=False):
            trained.grad = place.zero_()
        divisor = local.tokens if self._settings.loss_per == "token" else local.pairs
        work = self._replay if self._graphs else self._backward
        losses = [work(batch.to(self._device), local.counts / divisor) for batch in batches]
        return torch.stack(losses).sum() * int(local.counts)

    def _backward(self, batch: Batch, weight: Tensor | float) -> Tensor:
        mixed = torch.autocast(self._device.type, torch.bfloat16) if self._mixed else nullcontext()
        with mixed, fixed_weights():
            loss = self._model.loss(batch, self._settings.label_smoothing)
        (loss.objective * weight).backward()
        return loss.nll.sum()

    def _replay(self, batch: Batch, weight: float) -> Tensor:
        assert self._graphs
        tensors = batch.on_device()

        def flat(scale: Tensor, *given: Tensor) -> list[Tensor]:
            return [self._backward(replace(batch, **dict(zip(tensors, given, strict=True))), scale)]

        scale = torch.full((), weight, device=self._device)
        return self._graphs.run(flat, scale, *tensors.values())[0]


def _takes_bf16(precision: str, device: torch.device) -> bool:
    if precision in ("fp32", "bf16"):
        return precision == "bf16"
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return precision == "mixed" and gains_from_bf16()

"""Each paper's network at its size, on synthetic pairs of its corpus's lengths, and its timings.

It needs only torch, NumPy and safetensors.
"""

import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import torch

sys.path.append(str(Path(__file__).parents[1] / "src"))  # for where s2s is not installed

from s2s.s2s_models.batches import Corpus, evaluation_order, training_order
from s2s.s2s_models.decoding.search import search
from s2s.s2s_models.fast.allocator import allow_tuning, reused_memory
from s2s.s2s_models.fast.cuda_graphs import with_recorded_steps
from s2s.s2s_models.fast.linear import fixed_weights
from s2s.s2s_models.interface import Model
from s2s.s2s_models.networks import settings as of
from s2s.s2s_models.settings import END, RESERVED, SearchSettings, TrainSettings
from s2s.s2s_models.training.backward import Gradient
from s2s.s2s_models.training.distributed import ProcessGroup
from s2s.s2s_models.training.optimizers import build_optimizer, update

_PAIRS = 6400

allow_tuning()  # as the `s2s` command does


@dataclass(frozen=True)
class Paper:
    model: of.NetworkSettings
    words: tuple[int, int]
    lengths: tuple[int, int]  # the means of the source's and the target's
    batch_size: int
    optimizer: Any
    beam: int

    @property
    def training(self) -> TrainSettings:
        return TrainSettings(steps=1, batch_size=self.batch_size, optimizer=self.optimizer)

    def build(self, device: torch.device) -> Model[Any]:
        torch.manual_seed(0)
        return self.model.build(*self.words).to(device)

    def corpus(self, pairs: int = _PAIRS, spread: float = 0.3) -> Corpus:
        """Lengths are log-normal, and words follow Zipf's law."""
        draw = np.random.default_rng(0)

        def side(words: int, mean: int) -> list[list[int]]:
            lengths = (mean * draw.lognormal(-(spread**2) / 2, spread, pairs)).round().clip(1)
            ranks = [(words - RESERVED) ** draw.random(int(length)) for length in lengths]
            return [(row.astype(int) + RESERVED - 1).tolist() for row in ranks]

        source, target = map(side, self.words, self.lengths)
        if not self.model.COPIES:
            return Corpus.of(source=source, target=target)
        tags = [[int(place < 3) for place in range(len(row))] for row in source]
        return Corpus.of(source=source, target=target, copy_ids=source, tags=tags)


PAPERS = {
    "cho": Paper(of.ChoSettings(model="cho"), (15_000, 15_000), (18, 20), 64, "adadelta", 12),
    "sutskever": Paper(
        of.SutskeverSettings(model="sutskever"), (160_000, 80_000), (25, 29), 128, "sgd", 12
    ),
    "rnnsearch": Paper(
        of.BahdanauSettings(model="bahdanau"), (30_000, 30_000), (23, 26), 80, "adadelta", 12
    ),
    "abs": Paper(of.RushSettings(model="rush"), (119_000, 69_000), (31, 8), 64, "sgd", 50),
    "ras": Paper(of.ChopraSettings(model="chopra"), (119_000, 69_000), (31, 8), 32, "sgd", 10),
    "luong": Paper(of.LuongSettings(model="luong"), (119_000, 69_000), (31, 8), 32, "sgd", 10),
    "zhao": Paper(of.ZhaoSettings(model="zhao"), (45_000, 45_000), (140, 11), 64, "sgd", 10),
}


def steps(model: Model[Any], corpus: Corpus, settings: TrainSettings) -> Iterator[int]:
    """The trainer's own step, without end. Yields each one's target tokens."""
    gradient = Gradient(model.train(), corpus, settings, ProcessGroup())
    optimizer = build_optimizer(model.parameters(), settings)
    for epoch in count():
        for local in gradient.prefetch(training_order(corpus, settings, epoch)):
            gradient.add(local)
            update(optimizer, 1e-4, 5.0)
            yield local.tokens


def searches(
    model: Model[Any], corpus: Corpus, paper: Paper, batch_size: int, graphs: bool = False
) -> Iterator[int]:
    """Yields each batch's sentences. Each output is given the targets' mean length."""
    settings = SearchSettings(max_length_ratio=0, max_length_extra=paper.lengths[1])
    device = model.eval().device
    model.get_parameter("output.bias").detach()[END] = -1e4
    model = with_recorded_steps(model) if graphs else model
    sources = replace(corpus, target=None)
    while True:
        for rows in evaluation_order(sources, batch_size):
            search(model, sources.batch(rows).to(device), paper.beam, settings)
            yield len(rows)


@reused_memory()
def rate(work: Iterator[int], warm_up: float, seconds: float) -> float:
    """Units a second. The device's queue is empty at both ends."""
    wait: Callable[[], None] = torch.cuda.synchronize if torch.cuda.is_available() else lambda: None
    for span in (warm_up, seconds):
        started, done = time.perf_counter(), next(work)
        while time.perf_counter() - started < span:
            done += next(work)
        wait()
    return done / (time.perf_counter() - started)


def search_rate(work: Iterator[int], warm_up: float, seconds: float) -> float:
    with fixed_weights():
        return rate(work, warm_up, seconds)

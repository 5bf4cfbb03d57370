"""What each fast path for the CPU is worth: the time without it, over the time with it.

Both do the same batch in turn, on one thread, with the `translation` base's network and synthetic
pairs. A figure is the median over the batches.
"""

import argparse
import json
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from statistics import median
from typing import Any
from unittest.mock import patch

import torch
from paper_models import PAPERS, Paper
from torch.nn.functional import dropout

from s2s.s2s_models.batches import training_order
from s2s.s2s_models.decoding.search import search
from s2s.s2s_models.fast import kernels, linear, torch_private
from s2s.s2s_models.fast.allocator import reused_memory
from s2s.s2s_models.layers import output
from s2s.s2s_models.networks.settings import LuongSettings, MultihopSettings
from s2s.s2s_models.ragged import Rows
from s2s.s2s_models.settings import END, SearchSettings
from s2s.s2s_models.training.backward import Gradient
from s2s.s2s_models.training.distributed import ProcessGroup
from s2s.s2s_models.training.optimizers import build_optimizer, update

_SIZES: dict[str, Any] = {"embedding": 256, "hidden": 256, "layers": 1, "dropout": 0.2}
_BASE = LuongSettings(model="luong", attention="concat", bidirectional=True, **_SIZES)
_SMALL = {"base": _BASE, "multihop": MultihopSettings(model="multihop")}
MODELS = {
    name: Paper(network, (10_000, 10_000), (13, 15), 64, "adam", 5)
    for name, network in _SMALL.items()
} | PAPERS

_OFF = patch.object
# Each path's name, the work that it is for, and what stands in its place.
PATHS: dict[str, tuple[str, list[AbstractContextManager[Any]]]] = {
    "padded_rows": ("search", [_OFF(linear, "_ROW_STEP", 1)]),  # first, as it spares compiling
    "onednn": ("train search", [_OFF(linear, "_suits_onednn", lambda weight: False)]),
    "packing": ("train search", [_OFF(torch_private, "onednn_packed", lambda weight: weight)]),
    "linear": ("train search", [_OFF(linear.Linear, "_prepared", lambda self: None)]),
    "transposed_gradient": (
        "train",
        [
            _OFF(module, "weight_gradient", lambda x, d_y: linear.linear(d_y.T, x.T))
            for module in (linear, output)
        ],
    ),
    "word_table": ("search", [_OFF(linear.Linear, "of_words", lambda self, of, x: self(of(x)))]),
    "top": ("search", [_OFF(kernels, "top", lambda scores, count: scores.topk(count, 1))]),
    "tanh": ("train search", [_OFF(kernels, "SMALLEST", 2**62)]),
    "exp2": (
        "train search",
        [
            _OFF(module, "exp_below_", lambda x, top: x.sub_(top).exp_())
            for module in (kernels, output)
        ],
    ),
    "dropout": (
        "train",
        [_OFF(kernels.Dropout, "forward", lambda self, x: dropout(x, self.rate, self.training))],
    ),
    "allocator": ("train search", []),
}


def gain(path: str, work: Callable[[Rows], object], batches: list[Rows], trains: bool) -> float:
    def seconds(rows: Rows, is_on: bool) -> float:
        with ExitStack() as changes:
            if is_on or path != "allocator":
                changes.enter_context(reused_memory())
            for change in () if is_on else PATHS[path][1]:
                changes.enter_context(change)
            if not trains:  # a decode prepares its layers once for all its batches
                changes.enter_context(linear.fixed_weights())
            if path != "padded_rows":
                work(rows)  # which fills the heap, and compiles the kernels for this shape
            started = time.process_time()
            work(rows)
            return time.process_time() - started

    return round(median(seconds(rows, False) / seconds(rows, True) for rows in batches), 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=MODELS, default="base")
    parser.add_argument("--paths", nargs="+", choices=PATHS, default=PATHS)
    parser.add_argument("--batches", type=int, default=9)
    given = parser.parse_args()
    torch.set_num_threads(1)
    paper = MODELS[given.model]
    model, corpus = paper.build(torch.device("cpu")), paper.corpus()
    model.get_parameter("output.bias").detach()[END] = -1e4  # so a search goes on to its limit
    gradient = Gradient(model, corpus, paper.training, ProcessGroup())
    optimizer = build_optimizer(model.parameters(), paper.training)
    limits = SearchSettings(
        max_length_ratio=paper.lengths[1] / paper.lengths[0], max_length_extra=0
    )

    def train(rows: Rows) -> None:
        model.train()
        gradient.add(*gradient.prefetch([rows]))
        update(optimizer, 1e-6, 5.0)

    def searched(beam: int, rows: Rows) -> None:
        search(model.eval(), corpus.batch(rows[: 320 // beam]), beam, limits)

    works = {"train": train} | {
        f"search{beam}": partial(searched, beam) for beam in (1, paper.beam)
    }
    batches = [*training_order(corpus, paper.training, 0)][: given.batches]
    for path in given.paths:
        own = [name for name in works if name.rstrip("0123456789") in PATHS[path][0]]
        gains = {name: gain(path, works[name], batches, name == "train") for name in own}
        print(json.dumps({"path": path} | gains), flush=True)


if __name__ == "__main__":
    main()

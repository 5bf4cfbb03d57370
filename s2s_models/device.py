"""The device that networks run on, and how much of a batch fits there."""

import os
import re
import shutil
import subprocess
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import NamedTuple, TypeVar

import torch

from s2s.s2s_models.ragged import Rows

T = TypeVar("T")

_OLDER_BUILD = (
    "PyPI's torch needs driver 580 and a GPU from 2018 or later. For an older one, install "
    "torch's cu126 build (pytorch.org/get-started)"
)


class Choice(NamedTuple):
    device: torch.device
    name: str
    obstacle: str = ""  # if there is a GPU that cannot be used: why, and the mend


def best_device() -> torch.device:
    return tried_device().device


@cache
def tried_device() -> Choice:
    """The GPU, if a small kernel runs on it. torch also lists a GPU that its build is not for."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the obstacle says the same in a line
        if not torch.cuda.is_available():
            return Choice(torch.device("cpu"), "the CPU", _why_unseen())
        try:
            square = torch.ones(8, 8, device="cuda")
            (square @ square).sum().item()
        except RuntimeError as error:
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            if re.search("out of memory|ALLOC_FAILED|busy", cause):  # a stage fails if it stays so
                return Choice(torch.device("cuda"), "a GPU that another program fills")
            obstacle = f"The GPU fails under torch {torch.__version__} ({cause}). {_OLDER_BUILD}."
            return Choice(torch.device("cpu"), "the CPU", obstacle)
    free = torch.cuda.mem_get_info()[0] / 1e9
    return Choice(torch.device("cuda"), f"{torch.cuda.get_device_name()}, with {free:.1f} GB free")


def _why_unseen() -> str:
    if not shutil.which("nvidia-smi"):
        return ""
    if os.environ.get("CUDA_VISIBLE_DEVICES") == "":
        return "CUDA_VISIBLE_DEVICES hides every GPU."
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    listed = subprocess.run(query, capture_output=True, text=True)
    name, _, driver = listed.stdout.partition("\n")[0].rpartition(", ")
    if listed.returncode or not name:
        return ""
    unseen = f"torch {torch.__version__} does not see the {name} (driver {driver})"
    if not torch.version.cuda:
        return f"{unseen}, as it is a CPU build. Install a CUDA build (pytorch.org/get-started)."
    return f"{unseen}. Check CUDA_VISIBLE_DEVICES. {_OLDER_BUILD}."


class Room:
    """The most rows that the device takes at once, which halves when its memory runs out."""

    def __init__(self, rows: int | None, on_halving: Callable[[int], None] = lambda rows: None):
        self.rows, self._on_halving = rows, on_halving

    def fitted(self, count: int, work: Callable[[int], T]) -> T:
        """`work` is told how many of the `count` rows to take at once, and may be called again."""
        while True:
            size = min(count, self.rows or count)
            try:
                return work(size)
            except torch.OutOfMemoryError:
                if size == 1:
                    raise
            self.rows = (size + 1) // 2  # out here, the error's frames have let go of their tensors
            self._on_halving(self.rows)

    def in_pieces(
        self, batches: Iterable[Rows], work: Callable[[Rows], T]
    ) -> Iterator[tuple[Rows, T]]:
        """Each batch, or each piece of one that does not fit, with what `work` makes of it."""

        def first(rows: Rows, size: int) -> tuple[Rows, T]:
            return rows[:size], work(rows[:size])

        for rows in batches:
            while len(rows):
                piece, found = self.fitted(len(rows), partial(first, rows))
                yield piece, found
                rows = rows[len(piece) :]

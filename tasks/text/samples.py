"""An even sample of the training text, for the stages that learn how it is spelt."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from s2s.data_specs.tables import count_rows, read_shards

_MOST_PAIRS = 500_000


def sampled_texts(folders: Sequence[Path], sides: Sequence[str]) -> Iterator[str]:
    """`folders` hold ingested pairs."""
    stride = max(1, math.ceil(sum(map(count_rows, folders)) / _MOST_PAIRS))
    for folder in folders:
        for shard in read_shards(folder, sides):
            for column in shard.take(np.arange(0, shard.num_rows, stride)).columns:
                yield from column.to_pylist()

"""Words to ids and back.

The reserved symbols have no spelling, so the text `</s>` or `<pad>` is a word like any other.
Only `<unk>` is special: it is never a word, so it reads as the unknown symbol, which prints as it.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from s2s.data_specs.schemas import WORDS
from s2s.s2s_models.ragged import Ragged
from s2s.s2s_models.settings import RESERVED, UNKNOWN
from s2s.tasks.text.tokenizers import UNKNOWN_WORD

SIDES = ("source", "target")
VECTORS = "vectors.npy"
"""Beside a vocabulary that was made from them: a row for each of the source's words."""


class Vocabulary:
    def __init__(self, table: pa.Table) -> None:
        self._table = table
        self.words: list[str] = table["word"].to_pylist()

    @classmethod
    def of(cls, words: Sequence[str], counts: Mapping[str, int]) -> "Vocabulary":
        return cls(pa.table([words, [counts.get(word, 0) for word in words]], schema=WORDS))

    @staticmethod
    def file_name(side: str) -> str:
        return f"{side}_words.parquet"

    @classmethod
    def load(cls, folder: Path, side: str) -> "Vocabulary":
        return cls(pq.ParquetFile(folder / cls.file_name(side)).read())

    def save(self, folder: Path, side: str) -> None:
        pq.write_table(self._table, folder / self.file_name(side))

    def __len__(self) -> int:
        """The number of ids, the reserved ones included."""
        return RESERVED + len(self.words)

    def counts(self) -> dict[str, int]:
        """How often the training text had each word."""
        return dict(zip(self.words, self._table["count"].to_pylist(), strict=True))

    @cached_property
    def checksum(self) -> int:
        return crc32("\n".join(self.words).encode())

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words, RESERVED)}

    def encode(self, tokens: Sequence[str], own_words: Sequence[str] = ()) -> list[int]:
        """With a row's `own_words`, from `extend`, the ids are those of its extended vocabulary."""
        ids, own = self._ids, {word: index for index, word in enumerate(own_words, len(self))}
        return [ids.get(token) or own.get(token, UNKNOWN) for token in tokens]

    def encode_column(self, column: pa.ChunkedArray) -> Ragged:
        """`encode` for a whole column of token lists, without Python objects."""
        found = pc.index_in(pc.list_flatten(column), value_set=self._table["word"])
        ids = pc.fill_null(pc.add(found, RESERVED), UNKNOWN).to_numpy().astype(np.int32)
        offsets = np.cumsum(pc.list_value_length(column).to_numpy(), dtype=np.int64)
        return Ragged(ids, np.insert(offsets, 0, 0))

    def extend(self, source: Sequence[str]) -> tuple[list[int], list[str]]:
        """A source's ids for copying, and its own words, which take the ids past the vocabulary."""
        ids = self.encode(source)
        own: dict[str, int] = {}
        for position, token in enumerate(source):
            if ids[position] == UNKNOWN and token != UNKNOWN_WORD:
                ids[position] = own.setdefault(token, len(self) + len(own))
        return ids, list(own)

    def spell(self, index: int, own_words: Sequence[str] = ()) -> str:
        if index >= len(self):
            return own_words[index - len(self)]
        return self.words[index - RESERVED] if index >= RESERVED else UNKNOWN_WORD

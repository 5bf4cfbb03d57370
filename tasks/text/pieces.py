"""Subwords, by a SentencePiece model that is learned from the training text."""

import re
from collections.abc import Sequence
from pathlib import Path

from s2s.tasks.engine.stage import Job

PIECES = "pieces.model"
_WORD_START = "▁"


def given_pieces(job: Job) -> bytes:
    """The model among a stage's inputs, or nothing if its tokens are words."""
    return job.path("pieces").read_bytes() if "pieces" in job.inputs else b""


def packaged_pieces(folder: Path, tokenizer: str) -> bytes:
    if tokenizer != "sentencepiece":
        return b""
    Pieces(model := (folder / PIECES).read_bytes())  # so that a damaged one is met on loading
    return model


def single_spaced(text: str) -> str:
    """A no-break space stays, since French needs it back."""
    return re.sub(r"[^\S\xa0\u202f]+", " ", text).strip()


class Pieces:
    def __init__(self, model: bytes) -> None:
        from sentencepiece import SentencePieceProcessor  # `plan` does not need it

        self._model = SentencePieceProcessor()
        try:
            self._model.load_from_serialized_proto(model)
        except RuntimeError:
            raise ValueError(f"{PIECES} cannot be read") from None

    def split(self, text: str) -> list[str]:
        pieces: list[str] = self._model.encode_as_pieces(single_spaced(text))
        return pieces

    def join(self, tokens: Sequence[str]) -> str:
        return single_spaced("".join(tokens).replace(_WORD_START, " "))

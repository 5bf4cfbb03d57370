"""Subwords, by a SentencePiece model that is learned from the training text."""

import re
from collections.abc import Sequence
from pathlib import Path

from s2s.tasks.engine.stage import Job
from s2s.tasks.text.tokenizers import UNKNOWN_WORD

PIECES = "pieces.model"
NO_PIECE = "<no piece>"  # SentencePiece's own unknown symbol
_WORD_START = "▁"
_BYTES = {f"<0x{byte:02X}>": bytes([byte]) for byte in range(256)}
_WORD_START_BYTES = [f"<0x{byte:02X}>" for byte in _WORD_START.encode()]


def given_pieces(job: Job) -> bytes:
    """The model among a stage's inputs, or nothing if its tokens are words."""
    return job.path("pieces").read_bytes() if "pieces" in job.inputs else b""


def packaged_pieces(folder: Path, tokenizer: str) -> bytes:
    if tokenizer != "sentencepiece":
        return b""
    Pieces(model := (folder / PIECES).read_bytes())  # so that a damaged one is met on loading
    return model


def single_spaced(text: str) -> str:
    """The text of a model without byte fallback. A no-break space stays, since French needs it."""
    return re.sub(r"[^\S\xa0\u202f]+", " ", text).strip()


def plain_spaced(text: str) -> str:
    """The text of a model with byte fallback, which loses nothing but runs of plain spaces."""
    return " ".join(filter(None, text.split(" ")))


def stretches(text: str) -> list[str]:
    """What SentencePiece is given: the text around each `▁`, which it would take for a space."""
    spaced = plain_spaced(text)
    return f" {spaced}".split(_WORD_START) if spaced else []


class Pieces:
    def __init__(self, model: bytes) -> None:
        from sentencepiece import SentencePieceProcessor  # `plan` does not need it

        self._model = SentencePieceProcessor()
        try:
            self._model.load_from_serialized_proto(model)
        except RuntimeError:
            raise ValueError(f"{PIECES} cannot be read") from None
        self._has_bytes = self._model.is_byte(self._model.piece_to_id("<0x00>"))

    def inventory(self) -> list[str]:
        """Every piece that a text can be cut into."""
        pieces = map(self._model.id_to_piece, range(len(self._model)))
        return [piece for piece in pieces if piece not in (NO_PIECE, UNKNOWN_WORD)]

    def split(self, text: str) -> list[str]:
        if not self._has_bytes:
            return [*self._model.encode_as_pieces(single_spaced(text))]
        pieces: list[str] = []
        for number, stretch in enumerate(stretches(text)):
            pieces += _WORD_START_BYTES if number else ()
            pieces += self._model.encode_as_pieces(stretch)
        return pieces

    def join(self, tokens: Sequence[str]) -> str:
        if not self._has_bytes:
            return single_spaced("".join(tokens).replace(_WORD_START, " "))
        spelt = (_BYTES.get(token) or token.replace(_WORD_START, " ").encode() for token in tokens)
        # Only a model's own output can hold bytes that spell no character.
        return plain_spaced(b"".join(spelt).decode(errors="ignore"))

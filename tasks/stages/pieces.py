"""Learn one SentencePiece model for both sides, from an even sample of the training text."""

import io
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

from s2s.errors import InputError
from s2s.tasks.engine.stage import Job, Result, Settings, Stage
from s2s.tasks.text.pieces import NO_PIECE, PIECES, single_spaced, stretches
from s2s.tasks.text.samples import sampled_texts
from s2s.tasks.text.tokenizers import UNKNOWN_WORD
from s2s.tasks.text.vocabulary import SIDES

_BYTE_PIECES = 256
_MOST_MERGES = 16_000

# The library's defaults leave out rare characters and long lines, and trim white space.
_LOSSLESS: dict[str, Any] = {
    "byte_fallback": True,
    "character_coverage": 1.0,
    "max_sentence_length": 1 << 16,  # bytes; BPE counts a word's characters in 16 bits
    "remove_extra_whitespaces": False,
    "add_dummy_prefix": False,
    "split_digits": True,  # so that a number never seen is written as any other is
}


class PiecesSettings(Settings):
    size: int | None  # beside the bytes; unset: by the amount of text
    byte_fallback: bool = False


def _build(job: Job, settings: PiecesSettings) -> Result:
    from sentencepiece import SentencePieceProcessor, SentencePieceTrainer  # not for `plan`

    def sample() -> Iterator[str]:
        for text in sampled_texts(job.paths("pairs"), SIDES):
            yield from stretches(text) if settings.byte_fallback else [single_spaced(text)]

    model, reserved = io.BytesIO(), _BYTE_PIECES * settings.byte_fallback
    try:
        SentencePieceTrainer.train(
            sentence_iterator=sample(),
            model_writer=model,
            model_type="bpe",  # whose result, unlike unigram's, is the same on any machine
            vocab_size=(settings.size or _fitting_size(sample())) + reserved,
            hard_vocab_limit=False,  # a small corpus gets fewer
            normalization_rule_name="identity",  # so that outputs are spelt as references are
            unk_piece=NO_PIECE,
            user_defined_symbols=[UNKNOWN_WORD],
            bos_id=-1,
            eos_id=-1,
            num_threads=1,
            minloglevel=2,
            **(_LOSSLESS if settings.byte_fallback else {}),
        )
    except RuntimeError as error:
        files = "; ".join(part.origin for part in job.parts("pairs"))
        if needed := re.search(r"required_chars\. \d+ vs (\d+)", str(error)):
            raise InputError(
                f"{files}: their letters alone take {int(needed[1]) - reserved} pieces. "
                "Raise data.pieces."
            ) from None
        raise InputError(
            f"{files}: SentencePiece finds nothing to learn from. "
            "Give files with a sentence on each line."
        ) from None
    (job.folder / PIECES).write_bytes(model.getvalue())
    learned = len(SentencePieceProcessor(model_proto=model.getvalue())) - reserved
    return Result(facts={"pieces": learned})


def _fitting_size(texts: Iterable[str]) -> int:
    """The alphabet, and merges that grow as a text's distinct words do: with its length's root."""
    alphabet, length = set[str](), 0
    for text in texts:
        alphabet.update(text)
        length += len(text)
    return len(alphabet) + min(_MOST_MERGES, 10 + 2 * math.isqrt(length))


LEARN_PIECES = Stage("pieces", 1, _build)

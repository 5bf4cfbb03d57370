"""Learn one SentencePiece model for both sides, from an even sample of the training text."""

import io
import math
import re
from collections.abc import Iterator

import numpy as np

from s2s.data_specs.tables import count_rows, read_shards
from s2s.errors import InputError
from s2s.tasks.engine.stage import Job, Result, Settings, Stage
from s2s.tasks.text.pieces import PIECES, single_spaced
from s2s.tasks.text.tokenizers import UNKNOWN_WORD
from s2s.tasks.text.vocabulary import SIDES

_MOST_PAIRS = 500_000


class PiecesSettings(Settings):
    size: int


def _build(job: Job, settings: PiecesSettings) -> Result:
    from sentencepiece import SentencePieceProcessor, SentencePieceTrainer  # not for `plan`

    stride = math.ceil(sum(map(count_rows, job.paths("pairs"))) / _MOST_PAIRS)

    def sample() -> Iterator[str]:
        for folder in job.paths("pairs"):
            for shard in read_shards(folder, SIDES):
                for column in shard.take(np.arange(0, shard.num_rows, stride)).columns:
                    yield from map(single_spaced, column.to_pylist())

    model = io.BytesIO()
    try:
        SentencePieceTrainer.train(
            sentence_iterator=sample(),
            model_writer=model,
            model_type="bpe",  # whose result, unlike unigram's, is the same on any machine
            vocab_size=settings.size,
            hard_vocab_limit=False,  # a small corpus gets fewer
            normalization_rule_name="identity",  # so that outputs are spelt as references are
            unk_piece="<no piece>",
            user_defined_symbols=[UNKNOWN_WORD],
            bos_id=-1,
            eos_id=-1,
            num_threads=1,
            minloglevel=2,
        )
    except RuntimeError as error:
        files = "; ".join(part.origin for part in job.parts("pairs"))
        if needed := re.search(r"required_chars\. \d+ vs (\d+)", str(error)):
            raise InputError(
                f"{files}: their letters alone take {needed[1]} pieces. Raise data.pieces."
            ) from None
        raise InputError(
            f"{files}: SentencePiece finds nothing to learn from. Give files with a sentence of "
            "at most 4,192 bytes on each line."
        ) from None
    (job.folder / PIECES).write_bytes(model.getvalue())
    return Result(facts={"pieces": len(SentencePieceProcessor(model_proto=model.getvalue()))})


LEARN_PIECES = Stage("pieces", 1, _build)

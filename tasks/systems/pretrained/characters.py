"""Teaches a tokenizer the characters that it would lose, such as T5's `œ`, `ë` and `{`."""

import json
import unicodedata
from collections.abc import Collection, Iterable
from itertools import count
from pathlib import Path
from typing import Any

from s2s.tasks.systems.pretrained.engine import open_tokenizer, transformers

_PRIVATE_USE = range(0xF0000, 0xFFFFE)
_LIKE = {"œ": "oe", "æ": "ae", "ø": "o", "ł": "l", "{": "(", "}": ")", "<": "(", "\xa0": ""}


def lost_characters(tokenizer: Any, characters: Iterable[str]) -> list[str]:
    """Those that do not come back from a target. A composed letter counts as its parts do."""

    def comes_back(text: str) -> bool:
        read = tokenizer.decode(tokenizer(text_target=text).input_ids, skip_special_tokens=True)
        return unicodedata.normalize("NFC", read) == unicodedata.normalize("NFC", text)

    # SentencePiece makes one piece of a run of characters that it lacks.
    return [x for x in sorted(characters) if not comes_back(f"a{x}a{2 * x.strip()}a")]


def taught(tokenizer: Any, lost: Collection[str], folder: Path) -> tuple[Any, dict[int, list[int]]]:
    """The tokenizer with a token for each character, and for each new id the ids nearest to it."""
    nearest = [_nearest(tokenizer, character) for character in lost]
    first = len(tokenizer)
    if not lost:
        return tokenizer, {}
    if tokenizer.is_fast:
        tokenizer = _with_pieces(tokenizer, lost)
    else:  # Marian's, which looks SentencePiece's pieces up in a table
        tokenizer.save_pretrained(folder)
        table = json.loads((folder / "vocab.json").read_bytes())
        new = [character for character in lost if character not in table]
        (folder / "vocab.json").write_text(json.dumps(table | dict(zip(new, count(first)))))
        nearest = [_nearest(tokenizer, character) for character in new]
        for side in ("source", "target"):
            _add_pieces(folder / f"{side}.spm", lost)
        tokenizer = open_tokenizer(folder, folder.name)
    return tokenizer, dict(zip(range(first, len(tokenizer)), nearest, strict=False))


def _add_pieces(path: Path, characters: Collection[str]) -> None:
    from sentencepiece import sentencepiece_model_pb2

    model = sentencepiece_model_pb2.ModelProto.FromString(path.read_bytes())  # type: ignore[attr-defined]
    known, lowest = {x.piece for x in model.pieces}, min(x.score for x in model.pieces)
    for character in (x for x in characters if x not in known):
        model.pieces.add(piece=character, score=lowest)
    path.write_bytes(model.SerializeToString())


def _nearest(tokenizer: Any, character: str) -> list[int]:
    """The tokens of a plainer spelling, if there is one."""
    plain = unicodedata.normalize("NFKD", character.lower()).encode("ascii", "ignore").decode()
    for spelling in ([character.lower()], _LIKE.get(character.lower(), plain)):
        ids = tokenizer.convert_tokens_to_ids([*spelling])
        if ids and tokenizer.unk_token_id not in ids:
            return [*ids]
    return []


def _with_pieces(tokenizer: Any, lost: Collection[str]) -> Any:
    """Each is read as a private character, which the model's normalizer leaves alone.

    An added token would not do: it puts a space into the word that it stands in.
    """
    from tokenizers import Tokenizer

    described = json.loads(tokenizer.backend_tokenizer.to_str())
    vocabulary, known = described["model"]["vocab"], tokenizer.get_vocab()
    if described["model"]["type"] != "Unigram":
        return tokenizer
    added = tokenizer.convert_ids_to_tokens([*range(len(vocabulary), len(tokenizer))])
    vocabulary += [[token, 0.0] for token in added]  # so that they keep their ids
    free = (chr(code) for code in _PRIVATE_USE if chr(code) not in known)
    pairs = [*zip(lost, free, strict=False)]
    vocabulary += [[stand_in, -20.0] for _, stand_in in pairs]

    def replacing(pairs: Iterable[tuple[str, str]]) -> list[dict[str, Any]]:
        return [{"type": "Replace", "pattern": {"String": a}, "content": b} for a, b in pairs]

    steps = [{"type": "NFC"}, *replacing(pairs), *filter(None, [described["normalizer"]])]
    described["normalizer"] = {"type": "Sequence", "normalizers": steps}
    steps = [described["decoder"], *replacing((b, a) for a, b in pairs)]
    described["decoder"] = {"type": "Sequence", "decoders": steps}
    # The plain class, since T5's own would rebuild its normalizer when it is opened.
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer.from_str(json.dumps(described)),
        model_input_names=["input_ids", "attention_mask"],
        split_special_tokens=True,
        **tokenizer.special_tokens_map,
    )

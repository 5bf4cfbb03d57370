"""The one way from raw text to a model's tokens and back, for training, decoding and scoring."""

from collections.abc import Callable, Container, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple, Self

from s2s.data_specs.tables import read_rows, read_schema
from s2s.tasks.engine.stage import Settings
from s2s.tasks.text.answers import PassageSettings, answer_tokens, cut_around, sentences_around
from s2s.tasks.text.digits import mask_digits, restore_digits
from s2s.tasks.text.pieces import Pieces
from s2s.tasks.text.tokenizers import (
    Moses,
    Spaces,
    Spacy,
    Span,
    Tokenizer,
    Treebank,
    sentence_starts,
)

TokenizerName = Literal["moses", "spacy", "treebank", "sentencepiece"]
_TOKENIZERS: dict[str, Callable[[str], Tokenizer]] = {
    "moses": Moses,
    "spacy": Spacy,
    "treebank": Treebank,
}
_SOURCE_COLUMNS = ("source", "answer", "answer_start")


class TextSettings(Settings):
    languages: tuple[str, str]
    tokenizer: TokenizerName = "moses"
    lowercase: bool = False
    passage: PassageSettings | None = None  # set if each source comes with an answer
    cut_source: int | None = None  # tokens
    mask_digits: bool = False

    def for_scoring(self) -> Self:
        """Text that is scored has its digits, and whole words."""
        tokenizer = "moses" if self.tokenizer == "sentencepiece" else self.tokenizer
        return self.model_copy(update={"mask_digits": False, "tokenizer": tokenizer})

    @property
    def source_columns(self) -> tuple[str, ...]:
        """The columns of an ingested table that make a `Source`."""
        return _SOURCE_COLUMNS if self.passage else _SOURCE_COLUMNS[:1]

    @property
    def token_columns(self) -> tuple[str, ...]:
        return ("source", "target", "tags") if self.passage else ("source", "target")


class Source(NamedTuple):
    text: str
    answer: str = ""
    answer_start: int = 0


class Tokens(NamedTuple):
    words: list[str]  # as the model reads them
    written: list[str]  # as they stand in the text
    tags: list[int]  # 1 inside the answer; empty if the source has none


def read_sources(folders: Iterable[Path]) -> list[Source]:
    """Those of a held-out set, from its ingested tables."""
    return [
        Source(*row)
        for folder in folders
        for row in read_rows(folder, [x for x in _SOURCE_COLUMNS if x in read_schema(folder).names])
    ]


class Reader:
    def __init__(self, settings: TextSettings, pretokenized: bool, pieces: bytes = b"") -> None:
        """`pieces` is the SentencePiece model, if that is the tokenizer."""
        self._settings, self._pretokenized = settings, pretokenized
        self.cut_sources = 0  # how many so far were too long to be read whole
        kind = _TOKENIZERS[settings.for_scoring().tokenizer]
        words: list[Tokenizer] = [
            Spaces() if pretokenized else kind(language) for language in settings.languages
        ]
        self._scored = words[1]
        if settings.tokenizer == "sentencepiece":
            words = [Pieces(pieces)] * 2
        self._source, self._target = words
        # A context's questions come one after another.
        self._spans = lru_cache(1)(self._spans_of)
        self._starts = lru_cache(1)(self._starts_of)

    def source(self, source: Source) -> Tokens:
        text, passage = source.text, self._settings.passage
        if passage is None:
            whole = self._source.split(text)
            written = whole[: self._settings.cut_source]
            self.cut_sources += len(written) < len(whole)
            return Tokens(self._as_read(written), written, [])
        spans = self._spans(text)
        answer = answer_tokens(
            spans, (source.answer_start, source.answer_start + len(source.answer))
        )
        kept = range(len(spans))
        if passage.level == "sentence" and answer:
            kept = sentences_around(answer, self._starts(text), len(spans))
        self.cut_sources += len(kept) > passage.max_length
        kept = cut_around(answer, kept, passage.max_length)
        written = [text[start:end] for start, end in spans[kept.start : kept.stop]]
        return Tokens(self._as_read(written), written, [int(index in answer) for index in kept])

    def target(self, text: str) -> list[str]:
        return self._as_read(self._target.split(text))

    def unmask(self, words: list[str], source: Tokens) -> list[str]:
        """A model's output, with the source's digits put back."""
        is_masked = self._settings.mask_digits
        return restore_digits(words, source.words, source.written) if is_masked else words

    def write(self, words: Sequence[str], source: Tokens, common: Container[str] = ()) -> str:
        """An output as text. A lower-cased word that the source has is spelt as it is there.

        A `common` word's capital only opened a sentence, so it stays as it is, unless it stands
        inside the output and the source has it as an acronym.
        """
        if self._settings.lowercase and not self._pretokenized:
            spellings = _spellings(source)
            acronyms = {word for word, x in spellings.items() if len(x) > 1 and x.isupper()}
            words = [
                spellings.get(x, x) if x not in common or (index and x in acronyms) else x
                for index, x in enumerate(words)
            ]
        return self._target.join(words)

    def output(self, words: list[str], source: Tokens) -> tuple[str, str]:
        """A system's words as text, and as scorers of tokens read them."""
        words = self.unmask(words, source)
        text = self.write(words, source)
        return text, self.tokenized(words, text)

    def tokenized(self, tokens: Sequence[str], text: str) -> str:
        """An output as scorers of tokens read it: pieces are joined and cut into words."""
        return " ".join(tokens if self._scored is self._target else self._scored.split(text))

    def _as_read(self, tokens: list[str]) -> list[str]:
        if self._settings.lowercase:
            tokens = [token.lower() for token in tokens]
        return [*map(mask_digits, tokens)] if self._settings.mask_digits else tokens

    def _spans_of(self, text: str) -> list[Span]:
        assert isinstance(self._source, Spacy | Spaces)
        return self._source.spans(text)

    def _starts_of(self, text: str) -> list[int]:
        return sentence_starts([text[start:end] for start, end in self._spans(text)])


def _spellings(source: Tokens) -> dict[str, str]:
    """Each word's first spelling, unless the source also has it in lower case."""
    plain = set(source.written)
    return {x.lower(): x for x in reversed(source.written) if x.lower() not in plain}

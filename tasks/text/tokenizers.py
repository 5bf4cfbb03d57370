"""Raw text to tokens, and tokens back to text."""

import html
import re
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol

from s2s.errors import InputError

UNKNOWN_WORD = "<unk>"
# What Moses's rules for joining leave open: "do n't", "it ’s" and "well - known".
_SPACY_CUTS = re.compile(r"(?<=\w) (?:(n['’]t|['’]s)\b|(-) (?=\w))")
_TREEBANK_MARKS = dict(
    zip(["-lrb-", "-rrb-", "-lsb-", "-rsb-", "-lcb-", "-rcb-", "``", "''"], '()[]{}""', strict=True)
)
_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")
# Moses's rules cut an English word at a typographic apostrophe, and do not join it again.
_CUT_APOSTROPHE = re.compile(r"(?<=\w) ’ (?=(?:s|t|d|m|re|ve|ll)\b)")
MOSES_ESCAPES = ("&apos;", "&quot;", "&lt;", "&gt;", "&#91;", "&#93;", "&#124;", "&amp;")
_ESCAPE = re.compile("|".join(MOSES_ESCAPES))
_CACHED_WORDS = 300_000  # spaCy's own limit is 10,000, and its rules are slow
_SPACY_NEEDS_MORE = ("ja", "ko", "th", "vi", "zh")  # each a segmenter of its own

Span = tuple[int, int]
"""From one character up to, and without, another."""


class Tokenizer(Protocol):
    def split(self, text: str) -> list[str]: ...

    def join(self, tokens: Sequence[str]) -> str: ...


class Moses:
    """The rules of Moses's `tokenizer.perl -no-escape`: case kept, hyphens not split."""

    def __init__(self, language: str) -> None:
        from sacremoses import MosesDetokenizer  # slow, and `plan` needs neither

        from s2s.tasks.text.moses import MosesSplitter

        self._splitter, self._joiner = MosesSplitter(language), MosesDetokenizer(language)

    def split(self, text: str) -> list[str]:
        spaced = self._splitter(text)
        if UNKNOWN_WORD in text:  # a corpus's own placeholder stays one token
            spaced = spaced.replace("< unk >", UNKNOWN_WORD)
        return spaced.split()

    def join(self, tokens: Sequence[str]) -> str:
        text: str = self._joiner.detokenize(tokens, unescape=False)
        return _CUT_APOSTROPHE.sub("’", text) if self._joiner.lang == "en" else text


def unescape(text: str) -> str:
    """Undo the escapes that Moses's own script writes unless it is told not to."""
    return _ESCAPE.sub(lambda escape: html.unescape(escape[0]), text)


class Treebank:
    """The Penn Treebank's rules for English, by which Gigaword was tokenized."""

    def __init__(self, language: str) -> None:
        from nltk.tokenize import NLTKWordTokenizer  # slow, and `plan` does not need it

        self._splitter, self._joiner = NLTKWordTokenizer(), Moses(language)

    def split(self, text: str) -> list[str]:
        plain = text.translate(_PLAIN_QUOTES)
        spaced = " ".join(self._splitter.tokenize(plain, convert_parentheses=True))
        return spaced.replace("< unk >", UNKNOWN_WORD).split()

    def join(self, tokens: Sequence[str]) -> str:
        marks = [_TREEBANK_MARKS.get(token.lower(), token) for token in tokens]
        return self._joiner.join(marks).replace(" n't", "n't")


class Spaces:
    """For text that is tokenized already. A no-break space is part of its token."""

    def spans(self, text: str) -> list[Span]:
        return [token.span() for token in re.finditer(r"\S+", text, re.ASCII)]

    def split(self, text: str) -> list[str]:
        return re.findall(r"\S+", text, re.ASCII)

    def join(self, tokens: Sequence[str]) -> str:
        return " ".join(tokens)


class Spacy:
    """spaCy's rules for a language, which need no trained model. White space is no token."""

    def __init__(self, language: str) -> None:
        self._splitter, self._moses = _blank_pipeline(language).tokenizer, Moses(language)

    def spans(self, text: str) -> list[Span]:
        tokens = self._splitter(text).to_array(["IDX", "LENGTH", "IS_SPACE"]).tolist()
        return [(start, start + length) for start, length, is_space in tokens if not is_space]

    def split(self, text: str) -> list[str]:
        return [text[start:end] for start, end in self.spans(text)]

    def join(self, tokens: Sequence[str]) -> str:
        return _SPACY_CUTS.sub(r"\1\2", self._moses.join(tokens))


@cache
def has_spacy_rules(language: str) -> bool:
    """Whether spaCy needs nothing more to tokenize it. `plan` asks, so spaCy is not imported."""
    spec = find_spec("spacy")
    assert spec and spec.origin
    is_listed = (Path(spec.origin).parent / "lang" / language).is_dir()
    return is_listed and language not in _SPACY_NEEDS_MORE


def sentence_starts(tokens: Sequence[str]) -> list[int]:
    """The first token of each sentence, by spaCy's rule on punctuation."""
    from spacy.tokens import Doc

    sentencizer, vocabulary = _sentencizer()
    (opens,) = sentencizer.predict([Doc(vocabulary, list(tokens))])
    return [index for index, is_start in enumerate(opens) if is_start]


@cache
def _sentencizer() -> tuple[Any, Any]:
    """With a vocabulary that works out only what the rule asks of a word, which is far quicker."""
    from spacy.attrs import IS_PUNCT
    from spacy.lang.lex_attrs import is_punct
    from spacy.pipeline import Sentencizer
    from spacy.vocab import Vocab

    return Sentencizer(), Vocab({IS_PUNCT: is_punct})


@cache
def _blank_pipeline(language: str) -> Any:
    import spacy  # slow, and `plan` does not need it

    try:
        pipeline: Any = spacy.blank(language)
        pipeline.tokenizer.add_special_case(UNKNOWN_WORD, [{"ORTH": UNKNOWN_WORD}])
    except (ImportError, AttributeError):  # a language's own segmenter takes no special cases
        raise InputError(
            f"spaCy cannot tokenize the language `{language}` as it is installed. "
            "Remove data.tokenizer, since the default reads any language."
        ) from None
    pipeline.tokenizer.max_cache_size = _CACHED_WORDS
    return pipeline

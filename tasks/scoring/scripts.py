"""What scorers need to know of writing systems: which have no spaces, and what a word is there."""

from collections.abc import Sequence
from functools import cache

import regex

from s2s.data_specs.languages import ANY_LANGUAGE, language_code

# The scripts that put no spaces between words, by their ISO 15924 codes.
_UNSPACED = (
    *("Hani", "Hira", "Kana", "Bopo", "Yiii", "Thai", "Laoo", "Khmr", "Mymr", "Tibt"),
    *("Lana", "Tale", "Talu", "Tavt", "Java", "Bali"),
)
_UNSPACED_MIXES = ("Hans", "Hant", "Hanb", "Jpan")  # codes that languages have, and letters do not
_SCRIPTS = "".join(rf"\p{{sc={script}}}" for script in _UNSPACED)
# Unicode gives the Japanese mark of a long vowel to no script.
_LETTER = rf"[[{_SCRIPTS}ーｰ]&&[\p{{L}}\p{{Nl}}]]"
_CHARACTER = rf"{_LETTER}\p{{M}}*"
_WIDE_PUNCTUATION = r"[[\u3000-\u30ff\uff00-\uff65]&&\p{P}]"
_SPACED = rf"[[\p{{L}}\p{{N}}]--{_LETTER}]"
WORD = rf"{_CHARACTER}|{_SPACED}[{_SPACED}\p{{M}}]*"
# Text that a segmenter has cut has a space after every 2 to 4 letters, and raw text after a clause.
_MOST_LETTERS_PER_SPACE = 6


@cache
def compiled(pattern: str) -> regex.Pattern[str]:
    """A pattern that may name Unicode's properties, and intersect or subtract sets."""
    return regex.compile(pattern, regex.VERSION1)


def known_language(code: str) -> str:
    """A code in its usual form. One that names no language, as an older recipe's may, is `xx`."""
    try:
        return language_code(code)
    except ValueError:
        return ANY_LANGUAGE


def words(text: str) -> list[str]:
    """Runs of letters, marks and digits. In a script without spaces, each letter with its marks."""
    return compiled(WORD).findall(text)


def cut_characters(text: str) -> str:
    """Each character of a script without spaces becomes a token. Other tokens stay whole."""
    spaced = compiled(f"{_CHARACTER}|{_WIDE_PUNCTUATION}").sub(r" \g<0> ", text)
    return " ".join(compiled(r"[^ \t\n\r\f\v\u200b\u3000]+").findall(spaced))


def is_unspaced(language: str | None) -> bool:
    """Whether the language is usually written without spaces between its words."""
    if language in (None, ANY_LANGUAGE):
        return False
    from langcodes import Language  # takes a tenth of a second

    return Language.get(language).maximize().script in (*_UNSPACED, *_UNSPACED_MIXES)


def has_clauses(lines: Sequence[str], language: str | None = None) -> bool:
    """Whether splitting these lines on spaces would give whole clauses in the place of words.

    In a language without spaces any such text counts. Otherwise it must be most of the words.
    """
    if (text := "\n".join(lines)).isascii():
        return False
    letters = len(compiled(_LETTER).findall(text))
    spaces = len(compiled(f"{_CHARACTER} +(?={_LETTER})").findall(text))
    if letters <= _MOST_LETTERS_PER_SPACE * spaces:
        return False
    return is_unspaced(language) or letters > len(words(text)) / 2


def is_beyond_ascii(lines: Sequence[str]) -> bool:
    """Whether most words have a letter other than a to z. Numbers are not counted."""
    if (text := "\n".join(lines)).isascii():
        return False
    spelt = [word for word in words(text) if not word.isnumeric()]
    return sum(not word.isascii() for word in spelt) > len(spelt) / 2


def countable(lines: Sequence[str]) -> list[str]:
    """The lines in a form whose length can be told by splitting on spaces."""
    return [*map(cut_characters, lines)] if has_clauses(lines) else [*lines]

"""The tokens of sacremoses, many times faster: each distinct word is tokenized only once."""

import re
from functools import lru_cache

from sacremoses import MosesTokenizer

_CACHED_WORDS = 200_000
# Where a word's neighbours matter in further ways: two apostrophes would share one space in the
# rules, and a word of control characters vanishes.
_ENTANGLED = re.compile("' '|[\0-\x1f]")
_HAS_A_RULE = re.compile("[.,']|MULTI")


class _Rules(MosesTokenizer):  # type: ignore[misc]
    """sacremoses builds a set of thousands of letters at each of these two tests."""

    def __init__(self, language: str) -> None:
        super().__init__(language)
        self._lower, self._letters = frozenset(self.IsLower), frozenset(self.IsAlpha)

    def islower(self, text: str) -> bool:
        return self._lower.issuperset(text)

    def isanyalpha(self, text: str) -> bool:
        return not self._letters.isdisjoint(text)


class MosesSplitter:
    """Moses's rules see past a word only whether it opens or closes the line, and whether the
    word after a full stop starts with a small letter or a digit. So a word is tokenized between
    stand-ins for its neighbours, and the result is kept.
    """

    def __init__(self, language: str) -> None:
        self._rules = _Rules(language)
        self._inner = lru_cache(_CACHED_WORDS)(self._inner_word)
        self._placed = lru_cache(_CACHED_WORDS)(self._between)

    def __call__(self, text: str) -> str:
        """The tokens, joined by spaces."""
        words = text.split()
        line = " ".join(words)
        if len(words) < 2 or _ENTANGLED.search(line):
            return self._tokenize(line)
        parts = [*map(self._inner, words[:-1]), self._placed("A ", words[-1], "")]
        if ". " in line or line[0] in ",'":
            for index, word in enumerate(words[:-1]):
                if word[-1] == "." or not index:
                    after = self._stand_in(words[index + 1][0])
                    parts[index] = self._placed("A " if index else "", word, after)
        return " ".join(parts)

    def _inner_word(self, word: str) -> str:
        return self._between("A ", word, " A")

    def _stand_in(self, letter: str) -> str:
        return " a" if self._rules.islower(letter) else " 1" if "0" <= letter <= "9" else " A"

    def _between(self, before: str, word: str, after: str) -> str:
        if not (_HAS_A_RULE.search(word) or self._rules.PAD_NOT_ISALNUM[0].search(word)):
            return word
        return self._tokenize(before + word + after).removeprefix(before).removesuffix(after)

    def _tokenize(self, text: str) -> str:
        spaced: str = self._rules.tokenize(text, escape=False, return_str=True)
        return spaced

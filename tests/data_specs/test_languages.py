import random
import string

import pytest

from s2s.data_specs.language_guess import guess_language
from s2s.data_specs.languages import language_code
from tests.texts import CHINESE, ENGLISH, FRENCH, GERMAN


def test_a_language_has_one_code_however_it_is_written():
    assert {*map(language_code, ["fr", "FR", "fra", "fre", "fr-CA", "fra_Latn"])} == {"fr"}
    for unknown in ("qq", "french", "x-mine", ""):
        with pytest.raises(ValueError, match="is not a language code"):
            language_code(unknown)


def test_a_few_sentences_tell_their_language():
    assert [*map(guess_language, (ENGLISH, FRENCH, GERMAN, CHINESE))] == ["en", "fr", "de", "zh"]


def made_up(pieces):
    draw = random.Random(0)
    return [" ".join("".join(draw.choices(pieces, k=3)) for _ in range(6)) for _ in range(100)]


ODD = {
    "nothing": ["", " "],
    "one word": ["Merci"] * 500,
    "a template": [f"Row {number} is here." for number in range(500)],
    "sums": [f"{number} + 7" for number in range(500)],
    "letters": made_up(string.ascii_lowercase),
    "syllables": made_up([first + vowel for first in "bdklmnprst" for vowel in "aeiou"]),
    "backwards": [line[::-1] for line in ENGLISH + GERMAN],
    "a mixture": [line for pair in zip(ENGLISH, FRENCH, strict=True) for line in pair],
}


@pytest.mark.parametrize("kind", ODD)
def test_short_or_odd_text_gets_no_guess(kind):
    assert guess_language(ODD[kind]) is None

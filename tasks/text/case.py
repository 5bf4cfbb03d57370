"""Capitals and small letters, as a language pairs them."""

DOTTED_I_LANGUAGES = ("tr", "az")  # i goes with İ there, and ı with I
_DOTTED_UPPER, _DOTLESS_LOWER = str.maketrans("i", "İ"), str.maketrans("Iİ", "ıi")


def lower(text: str, language: str) -> str:
    return (text.translate(_DOTLESS_LOWER) if language in DOTTED_I_LANGUAGES else text).lower()


def upper(text: str, language: str) -> str:
    return (text.translate(_DOTTED_UPPER) if language in DOTTED_I_LANGUAGES else text).upper()


def capitalized(text: str, language: str) -> str:
    """Unlike `str.capitalize`, it leaves the other letters as they are."""
    return upper(text[:1], language) + text[1:]

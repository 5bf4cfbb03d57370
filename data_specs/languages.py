"""Language codes, in the one form that tokenizers and scorers are given."""

import re
from functools import lru_cache

ANY_LANGUAGE = "xx"
"""spaCy's code for general rules, and ours for text that is in no one language."""


@lru_cache(100)
def language_code(given: str) -> str:
    """The shortest ISO 639 code of a tag's language, so `fra`, `FR` and `fr-CA` are all `fr`.

    Raises ValueError, with a message for the user, if the tag names no language.
    """
    from langcodes import Language  # takes a tenth of a second
    from langcodes.tag_parser import LanguageTagError

    if given.lower() == ANY_LANGUAGE:
        return ANY_LANGUAGE
    try:
        language = Language.get(given)
    except LanguageTagError:
        language = Language.make()
    code = language.prefer_macrolanguage().language if language.is_valid() else None
    if code and code.isalpha():  # a private tag, such as x-mine, is valid but names none
        return code
    raise ValueError(
        f"`{given}` is not a language code. Give one such as en or fra, "
        f"or {ANY_LANGUAGE} for text in no one language"
    )


def language_tag(given: str) -> str:
    """As `language_code`, but a tag with a region or a script, such as `pt-BR`, stays as it is."""
    code = language_code(given)
    return code if given.isalpha() else given


@lru_cache(1000)
def tag_language(name: str) -> str | None:
    """The code of a name that is a language tag, such as `eng`, `en-US` or `eng_Latn`."""
    if not re.fullmatch(r"[a-z]{2,3}([-_][a-z0-9]{2,8}){0,3}", name, re.IGNORECASE | re.ASCII):
        return None
    try:
        # `src` is an old code of Sardinian, but in a name it is a source.
        return None if name.lower().startswith("src") else language_code(name)
    except ValueError:
        return None

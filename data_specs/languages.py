"""Language codes, in the one form that tokenizers and scorers are given."""

ANY_LANGUAGE = "xx"
"""spaCy's code for general rules, and ours for text that is in no one language."""


def language_code(given: str) -> str:
    """The shortest ISO 639 code of a tag's language, so `fra`, `FR` and `fr-CA` are all `fr`.

    Raises ValueError, with a message for the user, if the tag names no language.
    """
    from langcodes import Language, LanguageTagError  # takes a tenth of a second

    if given.lower() == ANY_LANGUAGE:
        return ANY_LANGUAGE
    try:
        language = Language.get(given)
    except LanguageTagError:
        language = Language.make()
    if language.is_valid() and (code := language.prefer_macrolanguage().language):
        return code
    raise ValueError(
        f"`{given}` is not a language code. Give one such as en or fra, "
        f"or {ANY_LANGUAGE} for text in no one language"
    )

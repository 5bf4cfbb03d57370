"""Where a text's sentences begin, and how their translations are put together again."""

import regex

# `1.` in a list and `M.` before a name, which the library takes for sentences.
_NO_SENTENCE = regex.compile(r"\s*(?:\d+|\p{Lu}\p{Ll}?)\.[ \xa0]+")
_LINE = regex.compile(r"[^\r\n]+[\r\n]*|[\r\n]+")
_SPACE = regex.compile(r"\s")
_NEEDS_NO_SPACE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}。！？][”’」』）]*$")


def split_sentences(text: str, language: str) -> list[str]:
    """Each keeps the white space after it, so that together they are the text."""
    from sentencex import segment  # `plan` does not need it

    sentences: list[str] = []
    for line in _LINE.findall(text):
        # The library panics at a space of several bytes, such as a no-break one, before a stop.
        plain, start, position = _SPACE.sub(" ", line), 0, 0
        for found in filter(None, map(str.strip, segment(language, plain))):
            if (place := plain.find(found, position)) < 0:
                continue
            before, position = line[start:place], place + len(found)
            if before.strip() and not _NO_SENTENCE.fullmatch(before):
                sentences.append(before)
                start = place
        sentences.append(line[start:])
    return sentences


def space_between(translation: str, source: str) -> str:
    """What follows a sentence's translation: the source's line break, or its language's space."""
    gap = source[len(source.rstrip()) :]
    if gap.strip(" "):
        return gap
    return "" if _NEEDS_NO_SPACE.search(translation) else " "

"""DUC's task 1 in NIST's layout: a file for each document, and for each of its references."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from s2s.data_specs.formats.documents import Extract
from s2s.data_specs.formats.lines import read_lines
from s2s.errors import InputError

_SHORT = 130  # characters; a shorter first sentence is joined by the second
# Rush's splitter had learned such a list. Its trained model is a download, and a pickle.
_ABBREVIATIONS = """
    mr mrs ms dr st gen gov sen rep col lt maj sgt capt adm prof rev jr sr inc corp co ltd vs
    u.s u.n u.k a.m p.m d.c n.y n.j calif fla jan feb aug sep sept oct nov dec
"""
_STARTERS = "the he she it they in but however"  # even after an abbreviation


def find_documents(documents: Path, references: Path) -> list[list[Path]]:
    """Each document, and then its references, whose names have its set and end with its name."""
    summaries = sorted(x for x in references.iterdir() if ".10." in x.name)
    groups = []
    for document in sorted(x for x in documents.glob("*/*") if not x.name.startswith(".")):
        topic, name = document.parent.name[:-1].upper(), document.name.upper()
        own = [x for x in summaries if x.name.upper().startswith(topic) and name in x.name.upper()]
        if not own:
            raise InputError(f"{references} has no summary of {document}. Unpack all of NIST's.")
        groups.append([document, *own])
    return groups


def read_document(files: Sequence[Path]) -> Iterator[Extract]:
    document, *references = (" ".join(read_lines(path)) for path in files)
    if "<TEXT>" not in document:
        raise InputError(f"{files[0]} has no <TEXT>. Give NIST's documents as they come.")
    text = re.sub("</?P>", " ", document.partition("<TEXT>")[2].partition("</TEXT>")[0])
    yield Extract(1, _opening(text), tuple(" ".join(x.split()) for x in references))


def _opening(text: str) -> str:
    """As Rush's scripts make it: the first sentence or two, without a dateline, in tokens."""
    splitter, tokenizer = _tools()
    first, *others = splitter.tokenize(" ".join(x for x in text.split() if x[0] != "&")) or [""]
    if len(first) < _SHORT and others:
        first = f"{first[:-1]} , {others[0]}"
    tokens = " ".join(tokenizer.tokenize(first.lower()))
    if ")" in tokens or "_" in tokens.split()[:8]:
        tokens = re.split(" (?:--|-|_) ", tokens, maxsplit=1)[-1]
    return tokens.replace("(", "-lrb-").replace(")", "-rrb-").replace("_", ",")


@cache
def _tools() -> tuple[Any, Any]:
    from nltk.tokenize import TreebankWordTokenizer, punkt  # slow, and `plan` does not need it

    known = punkt.PunktParameters()
    known.abbrev_types = set(_ABBREVIATIONS.split())
    known.sent_starters = set(_STARTERS.split())
    return punkt.PunktSentenceTokenizer(known), TreebankWordTokenizer()

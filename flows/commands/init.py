"""`s2s init`: a commented recipe, from a look at the files' first rows."""

import json
import os
import re
from argparse import Namespace
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path

from s2s.data_specs.formats.lines import read_parallel
from s2s.data_specs.formats.packing import suffixes
from s2s.data_specs.formats.records import DELIMITED, column_names
from s2s.data_specs.formats.squad import read_squad
from s2s.data_specs.formats.table_rows import (
    is_table,
    pair_layout,
    question_layout,
    read_pairs,
    read_questions,
)
from s2s.errors import InputError
from s2s.flows.recipe_files import matches
from s2s.flows.recipe_layers import BASES
from s2s.tasks.engine.progress import tell

_SAMPLE = 200_000  # rows
_HELD_OUT = 2000  # rows that are enough for a set
_LANGUAGES = {
    **{"english": "en", "french": "fr", "german": "de", "spanish": "es", "italian": "it"},
    **{"portuguese": "pt", "dutch": "nl", "czech": "cs", "polish": "pl", "romanian": "ro"},
    **{"russian": "ru", "swedish": "sv", "finnish": "fi", "greek": "el", "hungarian": "hu"},
    **{"anglais": "en", "français": "fr", "deutsch": "de", "español": "es", "chinese": "zh"},
}
_RECIPE = """\
# Run this with `s2s run FILE`. `s2s recipes FILE` prints it with all that it inherits.
extends: {task}   # or {others}

data:
  languages: {languages}   # whose rules tokenize the source and the target
  train: {files}
  # These shares are split off by a hash of each source, so a row stays in its set as files grow.
  hold_out: {{valid: {share}, test: {share}}}
  # Or give sets of their own, as you give `train`:
  # valid: {{file: valid.csv}}
  # test: {{news: {{file: test.csv}}}}

# train: {{epochs: 10}}       # at most; training stops when validation no longer improves
# decode: {{beams: [1, 5]}}   # 1 is greedy
# seeds: [1, 2, 3]          # train so many times, so that the report's verdicts allow for luck
# register: my-model        # keep the best model so far in MLflow, as models:/my-model@champion
"""

_Pairs = Iterable[tuple[str, ...]]


def init(arguments: Namespace) -> None:
    output: Path | None = arguments.output
    if output and output.exists():
        raise InputError(f"{output} exists. Give --output another name, or delete it.")
    given = [arguments.file, *filter(None, [arguments.targets])]
    try:
        first, *other = (next(iter(matches(path).values())) for path in given)
    except ValueError as error:
        raise InputError(f"{error}.") from None
    folder = output.parent if output else Path()
    paths = [str(x) if x.is_absolute() else os.path.relpath(x, folder) for x in given]
    named = {key: getattr(arguments, key) for key in ("source", "target", "answer")}
    named, task = {key: x for key, x in named.items() if x}, arguments.task
    told = [_LANGUAGES.get(x.lower(), x.lower()) for x in arguments.languages or ()]
    if not all(re.fullmatch("[a-z]{2,3}", x) for x in told):
        raise InputError(f"--languages {' '.join(told)}: give two codes, such as en fr.")
    if other:
        if named or task == "questions":
            raise InputError("Columns and questions come in one file. Give only that.")
        files = dict(zip(("source", "target"), paths, strict=True))
        codes = [_language(suffixes(x)[0]) or _language(x.stem) for x in (first, *other)]
        pairs: _Pairs = read_parallel([first, *other])
    elif _holds_questions(first, named, task):
        files, task, codes = {"file": paths[0], **named}, "questions", []
        layout = question_layout({key: [x] for key, x in named.items()})
        found = read_questions(first, layout, tell) if is_table(first) else read_squad(first)
        pairs = ((x.context, x.question) for x in found)
    else:
        named = _pair_columns(first, named, told or ["en", "en"])
        files, codes = {"file": paths[0], **named}, [_language(x) for x in named.values()]
        layout = pair_layout({key: [x] for key, x in named.items()}, ["en", "en"])
        pairs = (texts for _, texts in read_pairs(first, layout, tell))

    sample = islice(pairs, _SAMPLE)
    if (opening := next(sample, None)) is None:
        raise InputError(f"{first} has no rows. Give a file to train on.")
    lengths = [(len(source), len(target)) for source, target, *_ in chain([opening], sample)]
    sources, targets = map(sum, zip(*lengths, strict=True))
    languages = told or (codes if codes and all(codes) else ["en", "en"])
    is_shorter = targets < 0.6 * sources and len(set(languages)) == 1
    task = task or ("summarization" if is_shorter else "translation")
    text = _RECIPE.format(
        task=task,
        others=", or ".join(x for x in BASES if x != task),
        languages=_flow(languages),
        files=_flow(files),
        share=f"{min(0.1 if len(lengths) < 1000 else 0.05, _HELD_OUT / len(lengths)):.1g}",
    )
    if output:
        output.write_text(text, "utf-8")
    else:
        print(text, end="")
    tell(
        f"The recipe assumes {task}, from {' to '.join(languages)}. "
        "To change that, give --task, or --languages such as en fr."
    )
    for key, cell in zip(("source", "target"), opening, strict=False):
        column = f", in column {named[key]!r}" if key in named else ""
        tell(f"  The first {key}{column}: {cell[:70]!r}")
    if not other:
        tell("  If that is wrong, give --source and --target, as names or as numbers from 1.")


def _holds_questions(path: Path, named: dict[str, str], task: str | None) -> bool:
    if task or "answer" in named:
        return task in ("questions", None)
    if suffixes(path)[0] == ".json" and not is_table(path):
        return True
    return question_layout({}).places(column_names(path)) is not None


def _pair_columns(path: Path, named: dict[str, str], languages: list[str]) -> dict[str, str]:
    """The named or the usual columns, or else the only two that can be meant."""
    if named.keys() >= {"source", "target"}:
        return {key: named[key] for key in ("source", "target")}
    names = column_names(path)
    places = pair_layout({key: [x] for key, x in named.items()}, languages).places(names)
    filled = [x for x in names if x.strip()]
    spoken = [x for x in filled if _language(x)]
    in_order = [next((x for x in spoken if _language(x) == code), "") for code in languages]
    if not named and all(in_order) and len(set(in_order)) == 2:
        chosen = in_order
    elif places:
        chosen = [names[x] for x in places if x is not None]
    elif named or len(chosen := spoken if len(spoken) == 2 else filled) != 2:
        known = ", ".join(f"`{x[:40]}`" for x in filled[:12])
        raise InputError(f"{path} has the columns {known}. Name two with --source and --target.")
    elif suffixes(path)[0] in DELIMITED and any(re.search(r"[.?!]$|( \S+){3}", x) for x in chosen):
        chosen = [str(names.index(x) + 1) for x in chosen]  # its first line is a row already
    return dict(zip(("source", "target"), chosen, strict=True))


def _language(name: str) -> str:
    """That which a suffix or a column's name stands for, or nothing."""
    word = re.split("[ _-]", name.strip().lower().rpartition(".")[2])[0]
    is_code = re.fullmatch("[a-z]{2}", word) and word not in ("id", "no", "nr", "my", "to", "is")
    return word if is_code else _LANGUAGES.get(word, "")


def _flow(values: list[str] | dict[str, str]) -> str:
    """In YAML's inline form. Text that is not plain is quoted as JSON, which YAML reads."""

    def scalar(text: str) -> str:
        is_plain = re.fullmatch(r"[\w./][\w./-]*", text) and text.lower() != "null"
        return text if is_plain else json.dumps(text, ensure_ascii=False)

    if isinstance(values, list):
        return f"[{', '.join(map(scalar, values))}]"
    return "{" + ", ".join(f"{key}: {scalar(x)}" for key, x in values.items()) + "}"

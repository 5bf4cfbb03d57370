"""Merges a recipe over the recipes that it extends, and `--set` over them all."""

import os
from collections.abc import Sequence
from difflib import get_close_matches
from functools import reduce
from pathlib import Path
from typing import Any

from s2s.data_specs.corpora import CORPORA
from s2s.data_specs.paths import Text
from s2s.errors import InputError, suggest
from s2s.flows.config.check import place_of
from s2s.flows.config.parse import read_override, read_recipe_file
from s2s.s2s_models.settings import TrainSettings
from s2s.tasks.engine.manifest import flatten

BUILT_IN = {
    path.stem: path for path in sorted((Path(__file__).parents[1] / "recipes").glob("*.yaml"))
}
BASES = ("translation", "summarization", "questions")  # for one's own data, one for each task
SYSTEM_SECTIONS = ("data", "train", "decode")
SWEEP = "sweep"
_BUDGETS = ("epochs", "steps")
_NOT_INHERITED = ("description", "needs_gpu")
_NAMED = ("systems", "data.test")  # their keys are the user's own names

Values = dict[str, Any]


def find_recipe(name: str, folder: Path = Path(), place: str = "") -> Path:
    """A built-in recipe's name, or a path."""
    if name in BUILT_IN:
        return BUILT_IN[name]
    path = folder / os.path.expanduser(name)
    if path.is_file():
        return path
    near = get_close_matches(name.lower(), BUILT_IN, 1)
    advice = f"Did you mean `{near[0]}`?" if near else "`s2s recipes` lists the built-in ones."
    raise InputError(f"{place}{name} is neither a built-in recipe nor a file. {advice}")


def stacked_values(path: Path, overrides: Sequence[str]) -> Values:
    files = _chain(path)
    # All of `--set` is one layer, so that its order matters only for a repeated key.
    settings: Values = reduce(combine, map(read_override, overrides), {})
    if "extends" in settings:
        raise InputError("--set cannot change `extends`. Write it in the recipe's file.")

    data = [layer.get("data") for layer in (*files, settings)]
    named = [
        section["corpus"] for section in data if isinstance(section, dict) and "corpus" in section
    ]
    corpus = CORPORA.get(str(named[-1])) if named else None
    bottom: Values = {}
    if corpus:  # its sets lie under everything, so that a recipe can limit or remove them
        sets = {name: {"protocol": split.protocol} for name, split in corpus.splits.items()}
        test = {name: sets[name] for name in corpus.test_sets}
        bottom = {
            "data": {"languages": [*corpus.languages], "test": test, "tune": sets.get("tune")}
        }
        if corpus.is_masked:
            bottom["data"] |= {"lowercase": True, "mask_digits": True}
    return merge(reduce(_extend, files, bottom), settings)


def merge(base: Values, over: Values, name: str = "") -> Values:
    """Mappings merge, and anything else replaces. A null stays, to unset the key in the end."""
    kept = {
        k: value for k, value in base.items() if name in _NAMED or not _is_outdated(k, base, over)
    }
    if name.rpartition(".")[0] == "systems" and isinstance(base.get(SWEEP), dict):
        kept[SWEEP] = _still_swept(base, over)
    merged = _keyed_as(over, kept)
    for key, value in over.items():
        below = merged.get(key)
        if value is None and name in _NAMED and key not in base:
            raise InputError(
                f"{place_of(key, name)}: `{name}` has no `{key}` to remove. "
                f"{suggest(key, base) if base else 'Give its settings, or leave it out.'}"
            )
        _refuse_part_of_list(key, below, value)
        if isinstance(value, dict):
            inner = f"{name}.{key}" if name else key
            value = merge(below if isinstance(below, dict) else {}, value, inner)
        merged[key] = value
    return merged


def _still_swept(base: Values, over: Values) -> Values:
    """A later layer that gives a swept setting one value ends the sweep over it."""
    swept, fixed = dict(flatten(base[SWEEP])), dict(flatten(over))
    kept = {
        key: values
        for key, values in swept.items()
        if key not in fixed and not _is_outdated(key.partition(".")[0], base, over)
    }
    return base[SWEEP] if kept == swept else kept  # whose keys know their lines


def _is_outdated(key: str, base: Values, over: Values) -> bool:
    """Whether an inherited setting was chosen for something that `over` replaces."""

    def replaces(choice: str, default: str | None = None) -> bool:
        before = base.get(choice) or default
        return before is not None and (over.get(choice) or before) != before

    if key in _BUDGETS:
        return any(over.get(budget) is not None for budget in _BUDGETS)
    if key == "batch_tokens":
        return over.get("batch_size") is not None
    if key in ("rate", "momentum"):
        return replaces("optimizer", TrainSettings.optimizer)
    return key not in SYSTEM_SECTIONS and replaces("model")


def combine(earlier: Values, later: Values) -> Values:
    """As if both were written in one place, so that neither outdates a setting of the other."""
    combined = _keyed_as(later, earlier)
    for key, value in later.items():
        below = combined.get(key)
        _refuse_part_of_list(key, below, value)
        can_merge = isinstance(value, dict) and isinstance(below, dict)
        combined[key] = combine(combined[key], value) if can_merge else value
    return combined


def _refuse_part_of_list(key: str, below: Any, value: Any) -> None:
    is_part = isinstance(value, dict) and not (
        {"source", "target"} <= value.keys() or "file" in value
    )
    if is_part and key in ("train", "valid") and isinstance(below, list):
        raise InputError(
            f"{place_of(key, key)}: `{key}` is a list of files, and this would replace all of it. "
            "Change its entries in the recipe, or give it whole: {source: FILE, target: FILE}."
        )


def _keyed_as(newer: Values, values: Values) -> Values:
    """`values` under the newer of two equal keys, which knows where it was last written."""
    newest = {key: key for key in newer}
    return {newest.get(key, key): value for key, value in values.items()}


def _extend(base: Values, recipe: Values) -> Values:
    """A recipe's `systems` are all that run. One that the base has too starts from the base's."""
    systems = recipe.get("systems")
    if not isinstance(systems, dict):
        return merge(base, recipe)
    named: Values = {name: {} if value is None else value for name, value in systems.items()}
    inherited = base["systems"] if isinstance(base.get("systems"), dict) else {}
    kept = {name: inherited[name] for name in named if name in inherited}
    return merge(base | {"systems": kept}, recipe | {"systems": named})


def _chain(path: Path) -> list[Values]:
    """The recipe's files, the most basic first."""
    seen, files = {path.resolve()}, [read_recipe_file(path)]
    while (parent := files[0].pop("extends", None)) is not None:
        if not isinstance(parent, Text):
            raise InputError(f"{path}: `extends` takes one recipe's name or path.")
        path = find_recipe(parent, parent.folder, f"{parent.place}: ")
        if path.resolve() in seen:
            raise InputError(f"{parent.place}: {parent} extends itself. Break the circle.")
        seen.add(path.resolve())
        files.insert(0, read_recipe_file(path))
        for key in _NOT_INHERITED:
            files[0].pop(key, None)
    return files

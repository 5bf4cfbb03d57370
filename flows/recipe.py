"""A recipe, read, stacked and checked, with each system's settings worked out."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from s2s.data_specs.corpora import CORPORA
from s2s.errors import InputError
from s2s.flows.recipe_check import check, place_of, suggest
from s2s.flows.recipe_data import Data, Preparation
from s2s.flows.recipe_layers import (
    BUILT_IN,
    SYSTEM_SECTIONS,
    Values,
    find_recipe,
    merge,
    stacked_values,
)
from s2s.flows.recipe_schema import Decode, Sections, Train
from s2s.flows.system_kinds import KINDS, NEEDS, OutputsSettings, Tuning, needed
from s2s.flows.system_recipe import SystemRecipe, with_seeds
from s2s.s2s_models.settings import MODELS
from s2s.tasks.scoring.protocols import PROTOCOLS


@dataclass(frozen=True)
class Recipe:
    name: str
    place: str  # what messages call it
    sections: Sections
    systems: dict[str, SystemRecipe]  # with one for each seed
    claim_places: list[str]  # where each claim stands; empty for one that is inherited

    @property
    def families(self) -> list[str]:
        """The systems as the recipe names them."""
        return list(dict.fromkeys(system.family for system in self.systems.values()))

    def values(self) -> Values:
        """The recipe with its defaults filled in, as plain values that read back the same."""
        values: Values = _without_unset(self.sections.model_dump(mode="json", by_alias=True))
        data = values["data"]
        for split in data.keys() & {"train", "valid"}:
            data[split] = data[split][0] if len(data[split]) == 1 else data[split]
        for name, own_set in self.sections.data.named_sets.items():
            checked = asdict(check(Decode, own_set.decode, name, self.place))
            data["test"].get(name, data.get("tune"))["decode"] = _typed(own_set.decode, checked)
        if corpus := CORPORA.get(data.get("corpus")):
            data["test"] = dict.fromkeys(corpus.test_sets) | data["test"]  # null if removed
            if "tune" in corpus.splits:
                data.setdefault("tune")
        for name in self.families:
            system, own = self.systems[name], self.sections.systems[name]
            overrides = {key: own[key] for key in SYSTEM_SECTIONS if own.get(key)}
            values["systems"][name] = system.values(()) | _typed(overrides, system.values())
            if system.has_own_seed:  # as written, before `seeds` moved it
                values["systems"][name]["train"]["seed"] = int(own["train"]["seed"])
        return values


def _without_unset(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_unset(x) for key, x in value.items() if x is not None and x != []}
    return [_without_unset(item) for item in value] if isinstance(value, list) else value


def _typed(written: Any, checked: Any) -> Any:
    """The keys that were written, with their checked values."""
    if isinstance(written, dict):
        return {str(key): _typed(value, checked[key]) for key, value in written.items()}
    return list(checked) if isinstance(checked, tuple) else checked


def load_recipe(name: str, overrides: Sequence[str] = ()) -> Recipe:
    path = find_recipe(name)
    values = stacked_values(path, overrides)
    if (
        values.keys() <= {*Sections.model_fields, "register"}
        and not {"train", "systems"} <= values.keys()
    ):
        raise InputError(
            f"{name}: a recipe needs `train` and `systems`. "
            "Add `extends: translation` to inherit them."
        )
    sections = check(Sections, values, "", name, others=["extends"])
    if (data := sections.data).lots and data.hold_out.test and not values["data"].get("test"):
        values["data"]["test"] = {"test": {}}
        sections = check(Sections, values, "", name)
    systems = {
        str(key): _system(str(key), place_of(key, name), own, values, sections)
        for key, own in values["systems"].items()
        if own is not None
    }
    if not systems:
        raise InputError(f"{name}: `systems` is empty. Add one, such as `lstm: {{model: luong}}`.")
    corpus = CORPORA.get(sections.data.corpus or "")
    names_vectors = any(isinstance(x.data.vocab.vectors, str) for x in systems.values())
    if sections.data.root and (corpus is None or corpus.write) and not names_vectors:
        raise InputError(
            f"{place_of(values['data']['root'], name)}: `data.root` is the folder of a downloaded "
            "`corpus` or of named vectors, and the recipe has neither. Remove it."
        )
    places = _claim_places(values, path)
    return Recipe(path.stem, name, sections, with_seeds(systems, sections.seeds), places)


def _claim_places(values: Values, path: Path) -> list[str]:
    """A claim counts as inherited also if `--set` has removed one of its systems."""
    claims = values.get("claims") or []
    removed = {name for name, own in values["systems"].items() if own is None}
    own = ("--set",) if path in BUILT_IN.values() else ("--set", f"{path}:")
    return [
        place if place.startswith(own) and not {x["better"], x["than"]} & removed else ""
        for x in (claims if isinstance(claims, list) else [claims])
        for place in [place_of(x["better"], "")]
    ]


def _system(
    family: str, place: str, own: Values, recipe: Values, sections: Sections
) -> SystemRecipe:
    name = f"systems.{family}"
    kind = KINDS[_model_of(name, place, own)]
    architecture = {key: x for key, x in own.items() if key not in kind.sections}
    model = check(kind.settings, architecture, name, place, others=kind.sections)
    others = [
        _named(x, f"{name}.{key}", NEEDS[model.model][key], place, recipe)
        for key in needed(model)
        for x in (own[key] if isinstance(own[key], list) else [own[key]])
    ]
    layers = [*others[:1], own]
    if isinstance(model, Tuning):
        _check_metric(
            model, f"{place_of(own.get('metric') or '', place)}: `{name}.metric`", sections
        )

    def overridden(section: str, base: Any) -> Any:
        for layer in layers:
            value = layer.get(section) or {}
            base = merge(base or {}, value) if isinstance(value, dict) else value
        return base

    preparation = {key: x for key, x in recipe["data"].items() if key in Preparation.model_fields}
    train, decode = overridden("train", recipe["train"]), overridden("decode", recipe.get("decode"))

    def decoding(values: Any, within: str) -> Decode:
        checked = check(Decode, values, within, place)
        if "decode" not in kind.sections:
            return Decode(beams=(1,))
        return checked if kind.searches else replace(checked, beams=(1,))

    system = SystemRecipe(
        family=family,
        model=model,
        data=check(Preparation, overridden("data", preparation), f"{name}.data", place),
        train=check(Train, train, f"{name}.train", place),
        decode=(usual := decoding(decode, f"{name}.decode")),
        decode_on={"valid": usual},
        has_own_seed="train" in kind.sections and (own.get("train") or {}).get("seed") is not None,
    )
    for split in sections.data.named_sets:
        key = "data.tune" if split == "tune" else f"data.test.{split}"
        written = reduce(getitem, key.split("."), recipe)
        system.decode_on[split] = decoding(
            merge(decode, written.get("decode") or {}), f"{key}.decode"
        )
    if isinstance(model, OutputsSettings):
        _keep_given_sets(system, f"{name}.files", own["files"], place)

    if (table := system.data.phrases_of) is not None and model.model in MODELS:
        _named(table, f"{name}.data.phrases_of", ["phrases"], place, recipe)
    _check_data_fits(system, sections.data, f"{place}: `{name}`")
    choices = ["perplexity", *PROTOCOLS[sections.score.protocol].metrics]
    if (chosen := system.train.select_by) not in choices:
        raise InputError(
            f"{place_of(train['select_by'], place)}: `train.select_by` cannot be `{chosen}`. "
            f"{suggest(chosen, choices)}"
        )
    return system


def _model_of(name: str, place: str, own: Values) -> str:
    model = own.get("model")
    if not isinstance(model, str):
        raise InputError(f"{place}: `{name}` needs a `model`. Use one of: {', '.join(KINDS)}.")
    if model not in KINDS:
        raise InputError(
            f"{place_of(model, place)}: `{model}` is not a model. {suggest(model, KINDS)}"
        )
    return model


def _named(wanted: str, key: str, models: Collection[str], place: str, recipe: Values) -> Values:
    """Its own values, whose `data` and `decode` a system that builds on it starts from."""
    fitting = {k: x for k, x in recipe["systems"].items() if x and str(x.get("model")) in models}
    if wanted not in fitting:
        kind = "networks" if models == MODELS else f"systems of the model {' or '.join(models)}"
        raise InputError(
            f"{place_of(wanted, place)}: `{key}` names `{wanted}`, which is not one of the "
            f"recipe's {kind}. {suggest(wanted, fitting) if fitting else 'Add one.'}"
        )
    values: Values = fitting[wanted]
    return values


def _check_metric(model: Tuning, who: str, sections: Sections) -> None:
    known = PROTOCOLS[protocol := sections.protocol_of(sections.data.tuning_split)].metrics
    if model.metric not in (None, *known):
        raise InputError(f"{who} is none of {protocol}'s. {suggest(str(model.metric), known)}")


def _keep_given_sets(system: SystemRecipe, name: str, files: Values, place: str) -> None:
    known = [split for split in system.decode_on if split != "tune"]
    given = [split for split, path in files.items() if path is not None]
    for split in given or [""]:
        if split not in known:
            problem = f"has `{split}`, which is no held-out set" if split else "is empty"
            raise InputError(
                f"{place_of(split, place)}: `{name}` {problem}. {suggest(split, known)}"
            )
    for split in system.decode_on.keys() - set(given):
        del system.decode_on[split]


def _check_data_fits(system: SystemRecipe, data: Data, who: str) -> None:
    if bool(system.data.passage) != bool(data.passage):
        raise InputError(f"{who} can only change a `data.passage` that the recipe sets. Remove it.")
    if system.model.reads_tags and not data.passage:
        raise InputError(f"{who} reads answers, and the data has none. Set `answer_tags: false`.")
    if system.data.passage and system.data.cut_source:
        raise InputError(f"{who}: a passage is cut by `data.max_length`. Remove `cut_source`.")
    if data.tokenizer == "sentencepiece" and not KINDS[system.model.model].searches:
        raise InputError(f"{who} needs whole words. Take another `data.tokenizer`.")
    if system.data.phrases_of and system.data.passage:
        raise InputError(f"{who}: a phrase table has no answers. Remove `phrases_of`.")
    is_network = system.model.model in MODELS
    if system.data.vocab.vectors and is_network and not system.model.ONE_VOCABULARY:
        raise InputError(
            f"{who}: the model {system.model.model} learns its own embeddings. "
            "Give this system `data: {vocab: {vectors: null}}`."
        )

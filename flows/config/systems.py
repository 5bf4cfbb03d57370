"""Resolves and checks one entry of `systems`, with the settings that it inherits."""

from dataclasses import replace
from functools import reduce
from operator import getitem
from typing import Any

from s2s.errors import InputError, suggest
from s2s.flows.config.check import check, locate, place_of
from s2s.flows.config.data import Preparation, SystemData, key_of_set
from s2s.flows.config.merge import SWEEP, Values, merge
from s2s.flows.config.schema import Decode, Sections, Train
from s2s.flows.config.system_recipe import SystemRecipe
from s2s.tasks.scoring.protocols import PROTOCOLS
from s2s.tasks.systems.api import Context, MisfitError
from s2s.tasks.systems.kinds import is_model, kind_of, model_names

_PROVIDERS = {
    "network": "networks",
    "phrase_table": "systems of the model phrases",
    "n_best": "networks, ensembles or phrase-based systems",
}


def read_system(family: str, place: str, recipe: Values, sections: Sections) -> SystemRecipe:
    name, own = f"systems.{family.partition('.')[0]}", recipe["systems"][family]
    kind = kind_of(_model_of(name, place, own))
    architecture = {key: value for key, value in own.items() if key not in kind.sections}
    model = check(kind.settings, architecture, name, place, others=[*kind.sections, SWEEP])
    layers = _lineage(name, place, own, recipe)

    def inherited(section: str, values: Values | None) -> Values:
        taken = (values or {}).items()
        return {
            key: value
            for key, value in taken
            if section not in kind.defaults or key in kind.inherits
        }

    def overridden(section: str, base: Any) -> Any:
        base = {**kind.defaults.get(section, {}), **inherited(section, base)}
        for layer in layers:
            value = layer.get(section) or {}
            base = merge(base or {}, value) if isinstance(value, dict) else value
        return base

    preparation = {
        key: value for key, value in recipe["data"].items() if key in Preparation.model_fields
    }
    train, decode = overridden("train", recipe["train"]), overridden("decode", recipe.get("decode"))

    def decoding(values: Any, within: str) -> Decode:
        checked = check(Decode, values, within, place)
        if "decode" not in kind.sections:
            is_trained = "data" in kind.sections  # the others write text that is there already
            return Decode(
                beams=(1,),
                split_sentences=is_trained and checked.split_sentences,
                recase=is_trained and checked.recase,
            )
        if not any("seeds" in kind_of(layer["model"]).provides for layer in layers):
            checked = replace(checked, fast=False)  # no network does its search
        return checked if "beam" in kind.provides else replace(checked, beams=(1,))

    system = SystemRecipe(
        family=family,
        model=model,
        data=check(SystemData, overridden("data", preparation), f"{name}.data", place),
        train=check(Train, train, f"{name}.train", place),
        decode=(usual := decoding(decode, f"{name}.decode")),
        decode_on={"valid": usual},
        has_own_seed="train" in kind.sections and (own.get("train") or {}).get("seed") is not None,
    )
    for split in sections.data.named_sets:
        key = key_of_set(split)
        written = reduce(getitem, key.split("."), recipe)
        system.decode_on[split] = decoding(
            merge(decode, inherited("decode", written.get("decode"))), f"{key}.decode"
        )
    for split in [split for split in system.decode_on if not model.decodes(split)]:
        del system.decode_on[split]
    if (table := system.data.phrases_of) is not None and "train" in kind.sections:
        _named(table, f"{name}.data.phrases_of", "phrase_table", place, recipe)
    try:
        _check_fit(system, own, sections)
    except MisfitError as error:
        raise InputError(
            f"{locate(own, error.key.split('.'), place)[0]}: `{name}` {error}"
        ) from None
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
        raise InputError(
            f"{place}: `{name}` needs a `model`. Use one of: {', '.join(model_names())}."
        )
    if not is_model(model):
        raise InputError(
            f"{place_of(model, place)}: `{model}` is not a model, nor one of an installed plug-in. "
            + suggest(model, model_names())
        )
    return model


def _lineage(name: str, place: str, own: Values, recipe: Values) -> list[Values]:
    """The entries that a system inherits from, the most basic first, and then its own."""
    others = [
        (other, _named(other, f"{name}.{key}", needed, place, recipe))
        for key, needed in kind_of(own["model"]).needs.items()
        for other in (own[key] if isinstance(own.get(key), list) else [own.get(key)])
        if isinstance(other, str)  # anything else is refused when that system is read
    ]
    if not others:
        return [own]
    base, values = others[0]
    return [*_lineage(f"systems.{base}", place, values, recipe), own]


def _named(wanted: str, key: str, needed: str, place: str, recipe: Values) -> Values:
    """The entry of the system `wanted`, which must provide what is `needed`."""
    systems: dict[str, Values] = recipe["systems"]

    def fits(name: str) -> bool:
        model = str((systems.get(name) or {}).get("model"))
        return is_model(model) and needed in kind_of(model).provides

    if not fits(wanted):
        fitting = [*filter(fits, systems)]
        raise InputError(
            f"{place_of(wanted, place)}: `{key}` names `{wanted}`, which is not one of the "
            f"recipe's {_PROVIDERS[needed]}. {suggest(wanted, fitting) if fitting else 'Add one.'}"
        )
    return systems[wanted]


def _check_fit(system: SystemRecipe, written: Values, sections: Sections) -> None:
    data, own = sections.data, system.data
    if bool(own.passage) != bool(data.passage):
        raise MisfitError("", "can only change a `data.passage` that the recipe sets. Remove it.")
    if own.passage and own.cut_source:
        raise MisfitError("", "has its passages cut by `data.max_length`. Remove `cut_source`.")
    if own.tokenizer == "sentencepiece" and system.kind.reads_whole_words:
        raise MisfitError("", "needs whole words. Take another `data.tokenizer`.")
    if own.phrases_of and own.passage:
        raise MisfitError("", "needs answers, and a phrase table has none. Remove `phrases_of`.")
    protocol = sections.protocol_of(data.tuning_split)
    context = Context(bool(data.passage), bool(own.vocab.vectors), ["valid", *data.test], protocol)
    system.kind.check(system.model, context)
    for key in (written.get("data") or {}) if system.kind.data_keys else ():
        if key not in system.kind.data_keys:
            raise MisfitError(f"data.{key}", f"does not read `data.{key}`. Remove it.")

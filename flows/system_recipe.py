"""One system's settings, and its copies for further seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from pydantic_core import to_jsonable_python

from s2s.flows.recipe_layers import Values
from s2s.flows.recipe_schema import Decode, Preparation, Train
from s2s.flows.system_kinds import KINDS, EnsembleSettings, ExtractiveSettings
from s2s.s2s_models.settings import MODELS, Architecture

_SEED_STRIDE = 1000


@dataclass(frozen=True)
class SystemRecipe:
    family: str  # its name in the recipe, which all its seeds share
    model: Architecture
    data: Preparation
    train: Train
    decode: Decode
    decode_on: dict[str, Decode]  # for each held-out set that it decodes
    has_own_seed: bool = False

    def values(self, sections: Sequence[str] | None = None) -> Values:
        """Its model's settings, with these sections or else all that it reads."""
        values: Values = to_jsonable_python(self.model)
        names = KINDS[self.model.model].sections if sections is None else sections
        return values | {name: to_jsonable_python(getattr(self, name)) for name in names}

    @property
    def builds_on(self) -> tuple[str, ...]:
        if isinstance(self.model, EnsembleSettings):
            return self.model.members
        return (self.model.base,) if isinstance(self.model, ExtractiveSettings) else ()


def with_seeds(
    systems: Mapping[str, SystemRecipe], seeds: Sequence[int]
) -> dict[str, SystemRecipe]:
    """The first seed keeps a system's name. A user's own names have no dot, so none can clash."""
    seeded: dict[str, SystemRecipe] = {}
    for seed in seeds:
        suffix = "" if seed == seeds[0] else f".seed{seed}"
        for name, system in systems.items():
            if system.model.model in MODELS or system.builds_on or not suffix:
                seeded[name + suffix] = _reseeded(system, seed, suffix)
    return seeded or dict(systems)


def _reseeded(system: SystemRecipe, seed: int, suffix: str) -> SystemRecipe:
    model = system.model
    if isinstance(model, EnsembleSettings):
        model = replace(model, members=tuple(name + suffix for name in model.members))
    if isinstance(model, ExtractiveSettings):
        model = replace(model, base=model.base + suffix)
    if system.has_own_seed:  # as an ensemble's member has, which must differ from the others
        seed = (system.train.seed + _SEED_STRIDE * (seed - 1)) % 2**32
    return replace(system, model=model, train=replace(system.train, seed=seed))

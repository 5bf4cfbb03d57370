"""What a system's `model` can name: each network, and the systems that are not networks."""

from dataclasses import dataclass
from typing import Literal

from s2s.flows.recipe_files import File
from s2s.flows.recipe_layers import SYSTEM_SECTIONS
from s2s.s2s_models.settings import MAX_BEAM, MODELS, Architecture, bounded


@dataclass(frozen=True, kw_only=True)
class PrefixSettings(Architecture):
    model: Literal["prefix"]
    characters: int = bounded(75, gt=0)


@dataclass(frozen=True, kw_only=True)
class RetrievalSettings(Architecture):
    model: Literal["retrieval"]
    k1: float = bounded(1.2, ge=0)
    b: float = bounded(0.75, ge=0, le=1)


@dataclass(frozen=True, kw_only=True)
class NgramSettings(Architecture):
    model: Literal["ngram"]
    order: int = bounded(5, gt=0, le=10)


@dataclass(frozen=True, kw_only=True)
class OutputsSettings(Architecture):
    model: Literal["outputs"]
    files: dict[str, File]  # for each held-out set that it is scored on


@dataclass(frozen=True, kw_only=True)
class ExtractiveSettings(Architecture):
    model: Literal["extractive"]
    base: str  # a network of the same recipe
    metric: Literal["rouge1", "rouge2", "rougeL"] = "rouge1"
    beam: int = bounded(50, gt=1, le=MAX_BEAM)  # while tuning, and so the lists' length
    rounds: int = bounded(10, gt=0)  # at most
    restarts: int = bounded(20, ge=0, le=1000)
    seed: int = bounded(1, ge=0)


@dataclass(frozen=True, kw_only=True)
class CopySettings(Architecture):
    model: Literal["copy"]


@dataclass(frozen=True, kw_only=True)
class EnsembleSettings(Architecture):
    model: Literal["ensemble"]
    members: tuple[str, ...]  # networks of the same recipe

    def __post_init__(self) -> None:
        if not 1 < len(self.members) == len(set(self.members)):
            raise ValueError("`members` needs two or more networks, each named once")


@dataclass(frozen=True)
class Kind:
    settings: type[Architecture]
    sections: tuple[str, ...]  # those of the recipe that it reads, and so may override


KINDS = {name: Kind(settings, SYSTEM_SECTIONS) for name, settings in MODELS.items()} | {
    "ensemble": Kind(EnsembleSettings, ("decode",)),
    "extractive": Kind(ExtractiveSettings, ("decode",)),
    "ngram": Kind(NgramSettings, ("data", "decode")),
    "retrieval": Kind(RetrievalSettings, ("data",)),
    "prefix": Kind(PrefixSettings, ()),
    "copy": Kind(CopySettings, ()),
    "outputs": Kind(OutputsSettings, ()),
}

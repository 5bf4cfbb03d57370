"""A recipe's sections. `data` and each kind of system have their keys in files of their own."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, NonNegativeInt, PlainValidator, PositiveInt

from s2s.data_specs.paths import beside_its_recipe
from s2s.data_specs.published import PAPERS
from s2s.flows.config.data import Data
from s2s.flows.config.files import ONE_OR_MORE
from s2s.flows.config.names import PlainName, ProtocolName, one_of
from s2s.s2s_models.settings import MAX_BEAM, TrainSettings
from s2s.tasks.engine.stage import Settings
from s2s.tasks.systems.api import Decoding
from s2s.tasks.systems.kinds import CARD, MLFLOW_SCHEMES

FORMAT = 1
MAX_SEEDS = 50


def _known_format(number: int) -> int:
    if number > FORMAT:
        raise ValueError("the recipe is for a newer s2s. Upgrade s2s to read it")
    return number


def _distinct_seeds(seeds: tuple[int, ...]) -> tuple[int, ...]:
    if len(set(seeds)) < len(seeds) or len(seeds) > MAX_SEEDS:
        raise ValueError(f"give up to {MAX_SEEDS} different seeds, such as [1, 2, 3]")
    return seeds


_Paper = Annotated[str, AfterValidator(one_of(PAPERS))]
_Seed = Annotated[int, Field(ge=0, lt=2**32)]
_Beam = Annotated[int, Field(gt=0, le=MAX_BEAM)]


def _shared_with(base: type[Any], section: object) -> dict[str, Any]:
    return {field.name: getattr(section, field.name) for field in fields(base)}


@dataclass(frozen=True, kw_only=True)
class Decode(Decoding):
    beams: Annotated[tuple[_Beam, ...], ONE_OR_MORE] = (1, 5)
    keep_attention: NonNegativeInt = 100  # for so many of each set's first rows
    oracle: Annotated[int, Field(ge=0, le=MAX_BEAM)] = 0  # the references choose among so many

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.beams:
            raise ValueError("`beams` needs a width, such as [1, 5]")

    @property
    def decoding(self) -> Decoding:
        return Decoding(**_shared_with(Decoding, self))


def _saved_model(value: Any) -> str | Path:
    if isinstance(value, str) and value.startswith(MLFLOW_SCHEMES):
        return str(value)
    if not ((path := beside_its_recipe(value)) / CARD).is_file():
        raise ValueError(f"{path} has no {CARD}. Give a model's folder, or an MLflow URI")
    return path


@dataclass(frozen=True, kw_only=True)
class Train(TrainSettings):
    init_from: Annotated[Any, PlainValidator(_saved_model)] | None = None  # a URI or a Path

    @property
    def training(self) -> TrainSettings:
        return TrainSettings(**_shared_with(TrainSettings, self))


class Scoring(Settings):
    protocol: ProtocolName = "sacrebleu"
    also: Annotated[tuple[ProtocolName, ...], ONE_OR_MORE] = ()
    no_unk: bool = False  # whether to score each test set's rows without unknown words apart
    by_length: PositiveInt | None = None  # the width of a band of source lengths, in tokens


class Claim(Settings):
    better: str
    than: str
    metric: str | None = None  # unset: the main one
    test_set: str | None = None  # unset: each
    beam: _Beam | None = None  # unset: each system's widest
    than_beam: _Beam | None = None  # unset: `beam`
    says: str = ""


class Sections(Settings):
    format: Annotated[PositiveInt, AfterValidator(_known_format)] = FORMAT
    description: str = ""
    needs_gpu: bool | None = None  # to train. As with the description, `extends` leaves it out
    data: Data
    train: Train
    decode: Decode = Decode()
    score: Scoring = Scoring()
    systems: dict[PlainName, dict[str, Any]]  # checked one by one
    seeds: Annotated[tuple[_Seed, ...], ONE_OR_MORE, AfterValidator(_distinct_seeds)] = ()
    claims: Annotated[tuple[Claim, ...], ONE_OR_MORE] = ()
    papers: Annotated[tuple[_Paper, ...], ONE_OR_MORE] = ()
    # Pydantic's classes have a method of that name.
    registered_as: PlainName | None = Field(None, alias="register")

    def protocol_of(self, split: str) -> str:
        own = self.data.named_sets.get(split)
        return (own and own.protocol) or self.score.protocol

"""What the kinds that tune feature weights share: their settings, and their last stages."""

from dataclasses import dataclass, replace

from s2s.errors import suggest
from s2s.s2s_models.settings import MAX_BEAM, ModelSettings, bounded
from s2s.tasks.engine.stage import Node, Use, parts
from s2s.tasks.scoring.held_out import REFERENCE_COLUMNS
from s2s.tasks.scoring.protocols import PROTOCOLS
from s2s.tasks.systems.api import Builder, Card, Context, MisfitError, Package
from s2s.tasks.systems.kinds import BASE, SYSTEM
from s2s.tasks.systems.tuning.tune import TUNE, TuneSettings


@dataclass(frozen=True, kw_only=True)
class Tuning(ModelSettings):
    metric: str | None = None  # unset: the protocol's main one
    beam: int = bounded(50, gt=1, le=MAX_BEAM)  # while tuning
    list_size: int | None = bounded(None, gt=0, le=MAX_BEAM)  # unset: `beam`
    rounds: int = bounded(10, gt=0)  # at most
    restarts: int = bounded(20, ge=0, le=1000)
    seed: int = bounded(1, ge=0)


@dataclass(frozen=True, kw_only=True)
class Counted(Tuning):
    pairs: int = bounded(100_000, gt=0)  # at most so many are read, since they are held in memory


def check_tuning(settings: Tuning, context: Context) -> None:
    known = PROTOCOLS[protocol := context.tuning_protocol].metrics
    if settings.metric not in (None, *known):
        advice = suggest(str(settings.metric), known)
        raise MisfitError("metric", f"has a `metric` that is none of {protocol}'s. {advice}")


def tuned(tuning: Tuning, builder: Builder, untuned: Node, uses_gpu: bool = False) -> Package:
    """The package `untuned`, with the weights that MERT finds for it."""
    base, rows = Use(untuned, (SYSTEM,)), builder.held_out(builder.tuning_set)
    settings = TuneSettings(
        protocol=rows.protocol,
        text=builder.references,
        metric=tuning.metric or PROTOCOLS[rows.protocol].metrics[0],
        beam=tuning.beam,
        list_size=tuning.list_size or tuning.beam,
        rounds=tuning.rounds,
        restarts=tuning.restarts,
        seed=tuning.seed,
        decoding=replace(rows.decoding, fast=False),
        pretokenized=rows.pretokenized,
        uses_gpu=uses_gpu,
    )
    inputs = parts("set", rows.parts, (*builder.text.source_columns, *REFERENCE_COLUMNS))
    stage = TUNE.with_plugins(PROTOCOLS.plugins(rows.protocol))
    weights = Use(builder.stage(stage, settings, {BASE: base, **inputs}))
    return Package(Card(text=builder.text), {BASE: base, "weights": weights}, stored_as="tuned")

"""Train one neural model, resuming from the stage's work folder if it holds a checkpoint."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import Field

from s2s.s2s_models.settings import ModelSettings, TrainSettings
from s2s.tasks.engine.stage import Job, Result, Settings, Stage
from s2s.tasks.scoring.held_out import References
from s2s.tasks.scoring.perplexity import as_measurement
from s2s.tasks.systems.neural_settings import WEIGHTS, fitted
from s2s.tasks.systems.system import Decoding, Request
from s2s.tasks.text.pieces import given_pieces
from s2s.tasks.text.reader import TextSettings, read_sources
from s2s.tasks.text.vocabulary import SIDES, VECTORS, Vocabulary

if TYPE_CHECKING:
    from s2s.s2s_models.interface import Model


class MetricSettings(Settings):
    """How to score the validation set when the task's metric chooses the checkpoint."""

    protocol: str
    text: TextSettings
    pretokenized: bool = False


class TrainStageSettings(Settings):
    model: Annotated[ModelSettings, Field(discriminator="model")]
    train: TrainSettings
    metric: MetricSettings | None = None


def _build(job: Job, settings: TrainStageSettings) -> Result:
    # Imported here and in `_metric`, because `plan` must not wait for torch.
    import torch

    from s2s.s2s_models.batches import Corpus
    from s2s.s2s_models.checkpoint import copy_weights, save_weights
    from s2s.s2s_models.interface import build_model
    from s2s.s2s_models.trainer import Trainer

    vocab, valid = job.path("vocab"), Corpus.open(job.path("valid"))
    assert valid.target is not None
    source, target = (Vocabulary.load(vocab, side) for side in SIDES)

    def build() -> "Model[Any]":
        model = build_model(fitted(settings.model, vocab), len(source), len(target))
        if (vocab / VECTORS).exists():
            model.freeze_vectors(torch.from_numpy(np.load(vocab / VECTORS)))
        return model

    trainer = Trainer(
        build,
        Corpus.open(job.path("train")),
        valid,
        settings.train,
        job.work,
        job.report,
        _metric(job, settings, source, target),
    )
    trainer.run()
    save_weights(copy_weights(trainer.model), job.folder / WEIGHTS)
    progress = trainer.progress
    return Result(
        facts={
            "device": trainer.model.device.type,
            "parameters": sum(weight.numel() for weight in trainer.model.parameters()),
            "steps": progress.step,
            "seconds": progress.seconds,
            "mean_tokens_per_second": progress.tokens / progress.seconds,
            "best_step": progress.best_step,
            **{f"best_valid_{name}": value for name, value in progress.best.items()},
        },
        perplexity=as_measurement(progress.best["perplexity"], len(target), valid.target),
    )


def _metric(
    job: Job, settings: TrainStageSettings, source: Vocabulary, target: Vocabulary
) -> "Callable[[Model[Any]], float] | None":
    from s2s.tasks.systems.neural import NeuralSystem

    if (metric := settings.metric) is None:
        return None
    folders = job.paths("valid_text")
    sources = read_sources(folders)
    references = References(folders, metric.protocol, metric.text, metric.pretokenized)
    # Plain greedy search, so that a change to the recipe's `decode` never retrains.
    request = Request(1, Decoding(), metric.pretokenized)

    def measure(model: "Model[Any]") -> float:
        system = NeuralSystem(model, source, target, metric.text, given_pieces(job))
        lists = system.decode(sources, request)
        scores = references.score([x[0].text for x in lists], [x[0].tokenized for x in lists])
        return scores[settings.train.select_by].value

    return measure


def _without_budget(settings: TrainStageSettings) -> TrainStageSettings:
    unbounded = replace(settings.train, patience=None)
    if unbounded.schedule != "linear":  # there, every step's rate depends on the last step
        unbounded = replace(unbounded, epochs=None, steps=1)
    return settings.model_copy(update={"train": unbounded})


TRAIN = Stage("train", 1, _build, without_budget=_without_budget)

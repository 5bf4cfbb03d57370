"""Train one neural model, resuming from the stage's work folder if it holds a checkpoint."""

from typing import TYPE_CHECKING, Any

import numpy as np

from s2s.tasks.engine.sizes import Sizes
from s2s.tasks.engine.stage import Job, Result
from s2s.tasks.systems.kinds import OwnSettings
from s2s.tasks.systems.neural.card import WEIGHTS, fitted
from s2s.tasks.systems.training import TrainingSettings, check_memory, fit, training_stage
from s2s.tasks.text.pieces import given_pieces
from s2s.tasks.text.reader import TextSettings
from s2s.tasks.text.vocabulary import SIDES, VECTORS, Vocabulary

if TYPE_CHECKING:
    from s2s.s2s_models.interface import Model


class TrainStageSettings(TrainingSettings):
    model: OwnSettings


def _train(job: Job, settings: TrainStageSettings, is_first: bool) -> Result:
    # Imported here, because `plan` must not wait for torch.
    import torch

    from s2s.s2s_models.batches import Corpus
    from s2s.s2s_models.checkpoint import copy_weights, load_weights, save_weights, set_weights
    from s2s.s2s_models.layers.output import OutputLayer
    from s2s.tasks.systems.neural.system import NeuralSystem

    vocab = job.path("vocab")
    train = Corpus.open(job.path("train"))
    source, target = (Vocabulary.load(vocab, side) for side in SIDES)

    def build() -> "Model[Any]":
        model = fitted(settings.model, vocab).build(len(source), len(target))
        if (vocab / VECTORS).exists():
            model.freeze_vectors(torch.from_numpy(np.load(vocab / VECTORS)))
        for layer in model.modules():
            if settings.train.unigram_bias and isinstance(layer, OutputLayer):
                assert train.target is not None
                layer.start_at_frequencies(train.target)
        if "initial" in job.inputs:
            set_weights(model, load_weights(job.path("initial")))
        return model

    with torch.device("meta"):
        shapes = fitted(settings.model, vocab).build(len(source), len(target))
    check_memory(shapes, settings.train)

    def system_of(model: "Model[Any]", text: TextSettings) -> NeuralSystem:
        return NeuralSystem(model, source, target, text, given_pieces(job))

    model, result = fit(job, settings, build, system_of, len(target))
    if is_first:
        save_weights(copy_weights(model), job.folder / WEIGHTS)
    return result


def _weights(settings: TrainStageSettings, inputs: Sizes) -> float:
    if "initial" in inputs:
        return inputs["initial"].disk / 4
    return float(settings.model.rough_weights(*inputs["vocab"].words))


TRAIN = training_stage(3, _train, _weights)

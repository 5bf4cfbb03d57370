"""The trainer on the device. These need only torch."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from s2s.s2s_models.decoding.likelihood import log_probs
from tests.s2s_models.small import bahdanau, lively_model, luong, reversal_corpus, rush, zhao
from tests.s2s_models.training.test_trainer import RESTLESS, Killed, train

FEW = replace(RESTLESS, steps=6, rate=0.02)
SGD = replace(FEW, optimizer="sgd", momentum=0.5, rate=0.4, precision="fp32")


@pytest.mark.parametrize("model", [bahdanau(init="glorot"), rush()], ids=["bahdanau", "rush"])
def test_training_takes_the_gpu_and_learns(tmp_path, model):
    trainer, watcher = train(tmp_path, FEW, model)
    curve = watcher.curve("valid/loss")
    assert trainer.model.device.type == "cuda"
    assert curve[-1] < curve[0] < math.inf


def test_a_training_resumes_with_the_same_dropout(tmp_path):
    whole = train(tmp_path / "whole", SGD, zhao())[0]
    with pytest.raises(Killed):
        train(tmp_path / "killed", SGD, zhao(), kill_at=4)
    resumed, watcher = train(tmp_path / "killed", SGD, zhao())
    assert "resuming at step 3" in watcher.messages
    torch.testing.assert_close(resumed.model.state_dict(), whole.model.state_dict())


def test_out_of_memory_a_training_halves_its_micro_batch_and_ends_the_same(tmp_path, squeezed):
    folders, settings = iter("ab"), replace(SGD, steps=2, batch_size=40)

    def weights():
        trainer, watcher = train(tmp_path / next(folders), settings, luong(layers=1))
        return [weight.detach().cpu() for weight in trainer.model.parameters()], watcher.messages

    (free, _), (halved, messages) = squeezed(weights, 0.45)
    assert [x.rpartition(": ")[2] for x in messages if "micro_batch" in x] == ["20", "10"]
    torch.testing.assert_close(halved, free)


def test_so_does_validation_until_not_even_one_pair_fits(squeezed):
    model, corpus = lively_model(luong(layers=1)).cuda(), reversal_corpus(16)
    np.testing.assert_allclose(*squeezed(lambda: log_probs(model, corpus, 16), 0.4), rtol=1e-5)
    with pytest.raises(torch.OutOfMemoryError):
        squeezed(lambda: log_probs(model, corpus, 16), 0.01)

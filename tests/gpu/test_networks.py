"""Every network's step and search, against the CPU's. These need only torch."""

import gc
from dataclasses import replace

import numpy as np
import pytest
import torch

from s2s.s2s_models.decoding.ensemble import Ensemble
from s2s.s2s_models.decoding.extractive import ExtractiveFeatures
from s2s.s2s_models.decoding.hooks import Forbid, NoRepeats, SourceWordsOnly, WordCount
from s2s.s2s_models.decoding.search import search
from s2s.s2s_models.layers.output import OutputLayer
from s2s.s2s_models.settings import UNKNOWN, SearchSettings, TrainSettings
from s2s.s2s_models.training.backward import Gradient
from s2s.s2s_models.training.distributed import ProcessGroup
from s2s.s2s_models.training.optimizers import build_optimizer, update
from tests.s2s_models.small import (
    SOURCE_WORDS,
    VARIANTS,
    batch_of,
    every_variant,
    lively_model,
    reversal_corpus,
    sentences,
)

CORPUS = reversal_corpus(6)
FP32 = TrainSettings(steps=1, label_smoothing=0.1, precision="fp32")
SHORT = SearchSettings(max_length_ratio=1, max_length_extra=1)


def add_gradient(model, settings):
    gradient = Gradient(model, CORPUS, settings, ProcessGroup())
    (local,) = gradient.prefetch([np.arange(len(CORPUS))])
    return gradient.add(local)


@every_variant
def test_a_step_gives_the_cpus_gradient_and_never_waits(settings, waits):
    found = []
    for device in ("cpu", "cuda"):
        model = lively_model(settings).to(device)
        for layer in model.modules():  # cuDNN has no backward pass in eval mode
            layer.training = isinstance(layer, torch.nn.RNNBase)
        nll = add_gradient(model, FP32)
        found.append([x.cpu() for x in (nll, *(weight.grad for weight in model.parameters()))])
    torch.testing.assert_close(*found, atol=1e-3, rtol=1e-3)

    optimizer = build_optimizer(model.train().parameters(), FP32)
    update(optimizer, 0.01, 1.0)  # the first sets it up
    with waits() as waited:
        nll = add_gradient(model, replace(FP32, precision="bf16"))
        norm = update(optimizer, 0.01, 1.0)
    assert waited == []
    assert (nll + norm).isfinite()


@pytest.mark.parametrize(
    "changes", [{"optimizer": "sgd", "momentum": 0.8}, {"optimizer": "adadelta"}], ids=str
)
def test_the_papers_optimisers_and_a_sampled_softmax_never_wait(changes, waits):
    model = VARIANTS["luong"].build(SOURCE_WORDS, 200).cuda()
    assert isinstance(model.output, OutputLayer)
    model.output.sampled_words = 50
    optimizer = build_optimizer(model.parameters(), settings := replace(FP32, **changes))
    for _ in range(2):
        with waits() as waited:
            add_gradient(model, settings)
            norm = update(optimizer, 0.01, 1.0)
    assert waited == []
    assert norm.isfinite()


def search_on_both(build, waits, settings=SHORT, hooks=()):
    batch, found, steps = batch_of(sentences([3, 1, 4], SOURCE_WORDS)), [], []
    for device in ("cpu", "cuda"):
        model = build().to(device)
        model.step = lambda *given, step=model.step: steps.append(1) or step(*given)
        steps.clear()
        with waits() as waited:
            lists = search(model, batch.to(model.device), 3, settings, 2, hooks, True)
        found.append([one for some in lists for one in some])
    assert len(waited) == len(steps), waited
    for on_cpu, on_gpu in zip(*found, strict=True):
        assert on_gpu.tokens == on_cpu.tokens
        assert on_gpu.score == pytest.approx(on_cpu.score, abs=1e-3)
        torch.testing.assert_close(on_gpu.attention, on_cpu.attention, atol=1e-3, rtol=0)


@every_variant
def test_the_search_gives_the_cpus_outputs_and_waits_once_a_word(settings, waits):
    search_on_both(lambda: lively_model(settings), waits)


def test_so_it_does_with_every_hook_merging_and_an_ensemble(waits):
    hooks = [Forbid([UNKNOWN]), NoRepeats([5]), WordCount(3, [5]), SourceWordsOnly()]
    search_on_both(
        lambda: Ensemble([lively_model(VARIANTS["abs"], seed) for seed in (0, 1)]),
        waits,
        replace(SHORT, merge=True, shrink_beam=True),
        [*hooks, ExtractiveFeatures([0.5, 0.3, 0.2, -0.1])],
    )


def test_a_tensor_that_is_left_on_the_cpu_is_refused():
    model = lively_model(VARIANTS["bahdanau"]).cuda()
    model.energy = torch.nn.Parameter(model.energy.detach().cpu())
    with pytest.raises(RuntimeError, match="same device"):
        add_gradient(model, FP32)


def test_a_backward_pass_that_fails_holds_no_memory():
    def fail(gradient):
        raise ValueError("planted")

    held = []
    for _ in range(2):
        model = lively_model(VARIANTS["bahdanau"]).cuda()
        model.query.register_forward_hook(lambda *given: given[2].register_hook(fail) and None)
        with pytest.raises(ValueError, match="planted"):
            add_gradient(model, FP32)
        del model
        gc.collect()
        held.append(torch.cuda.memory_allocated())
    assert held[0] == held[1]

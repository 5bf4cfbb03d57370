from dataclasses import replace

import numpy as np
import pytest
import torch

from s2s.s2s_models.fast.cpu import gains_from_bf16
from s2s.s2s_models.layers.gated import GatedUnit, read_together
from s2s.s2s_models.settings import TrainSettings
from s2s.s2s_models.training.backward import Gradient
from s2s.s2s_models.training.distributed import ProcessGroup
from s2s.s2s_models.training.optimizers import build_optimizer, update
from tests.s2s_models.small import every_variant, lively_model, reversal_corpus

CORPUS, SETTINGS = reversal_corpus(11), TrainSettings(steps=1, label_smoothing=0.1)


def add_gradient(model, settings):
    gradient = Gradient(model, CORPUS, settings, ProcessGroup())
    (local,) = gradient.prefetch([np.arange(len(CORPUS))])
    return gradient.add(local)


@every_variant
def test_a_batch_in_several_passes_has_the_gradient_of_the_whole(settings):
    found = []
    for size in (None, 4):
        model = lively_model(settings).double()
        nll = add_gradient(model, replace(SETTINGS, micro_batch=size))
        found.append([nll, *(weight.grad for weight in model.parameters())])
    torch.testing.assert_close(*found)


@pytest.mark.parametrize("update_keeps", [False, True])
def test_the_gpus_loop_over_gated_units_equals_autograds(update_keeps):
    torch.manual_seed(0)
    pairs = [
        (GatedUnit(3, 4, update_keeps).double(), torch.randn(2, 5, 3).double().requires_grad_())
        for _ in range(2)
    ]
    leaves, found = [x for unit, inputs in pairs for x in (inputs, *unit.parameters())], []
    for forward, backward in (read_together(*pairs), [unit.read(x) for unit, x in pairs]):
        loss = forward.sin().sum() + backward.square().sum()
        found.append([forward, backward, *torch.autograd.grad(loss, leaves)])
    torch.testing.assert_close(*found)


@pytest.mark.parametrize("clip_norm", [None, 1.0])
@pytest.mark.parametrize(
    "changes", [{}, {"optimizer": "sgd", "momentum": 0.8}, {"optimizer": "adadelta"}], ids=str
)
def test_a_gradient_that_is_not_finite_leaves_no_trace(changes, clip_norm):
    found = []
    for gradients in ([2.0, -1.0], [torch.nan, torch.inf, 2.0, -1.0]):
        weight = torch.nn.Parameter(torch.ones(3))
        optimizer = build_optimizer([weight], replace(SETTINGS, **changes))
        for gradient in gradients:
            weight.grad = torch.tensor([gradient, 1.0, 0.0])
            update(optimizer, 0.1, clip_norm)
        found.append(weight)
    assert found[0].equal(found[1])
    assert found[0][1] < 1


def test_mixed_precision_is_taken_only_on_a_cpu_that_gains_from_it():
    assert gains_from_bf16({"cpu_name": "AMD EPYC 9R45", "avx512_bf16": True})
    assert gains_from_bf16({"cpu_name": "Intel Xeon", "avx512_bf16": True, "amx_bf16": True})
    assert not gains_from_bf16({"cpu_name": "Intel Xeon", "avx512_bf16": True, "amx_bf16": False})
    assert not gains_from_bf16({"cpu_name": "AMD EPYC 7R13", "avx512_bf16": False})

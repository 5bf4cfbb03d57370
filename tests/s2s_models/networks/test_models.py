from dataclasses import replace

import numpy as np
import pytest
import torch

from s2s.s2s_models.fast.kernels import Dropout
from s2s.s2s_models.layers.output import OutputLayer, draw_words
from s2s.s2s_models.networks.bahdanau import RNNsearch
from s2s.s2s_models.networks.settings import NETWORKS, BahdanauSettings, SutskeverSettings
from s2s.s2s_models.settings import END, PAD, UNKNOWN
from tests.oracles import equations
from tests.s2s_models.small import (
    SOURCE_WORDS,
    SUMMARIZERS,
    TARGET_WORDS,
    TRANSLATORS,
    VARIANTS,
    batch_of,
    chopra,
    every_variant,
    lively_model,
    sentences,
)

SOURCE = sentences([4, 0, 9, 1], SOURCE_WORDS)
TARGET = sentences([6, 2, 0, 3], TARGET_WORDS)


def naive_steps(settings, model, source, target):
    weights = {name: tensor.numpy() for name, tensor in model.state_dict().items()}
    if settings.model != "luong":
        return getattr(equations, settings.model)(weights, source, target, settings)
    shape = settings.layers, settings.attention, settings.bidirectional
    return equations.luong(weights, source, target, *shape)


def test_every_model_is_under_contract():
    assert {settings.model for settings in VARIANTS.values()} == set(NETWORKS.built_in)


@pytest.mark.parametrize("name", TRANSLATORS | SUMMARIZERS)
@torch.no_grad()
def test_step_and_loss_agree_with_the_naive_equations(name):
    settings = VARIANTS[name]
    model, batch = lively_model(settings).double(), batch_of(SOURCE, target=TARGET)
    steps, state = [], model.encode(batch)
    for tokens in model.teacher(batch)[0].unbind(1):
        steps.append(model.step(tokens, state))
        state = steps[-1].state
    nll = model.loss(batch).nll

    for row, (source, target) in enumerate(zip(SOURCE, TARGET, strict=True)):
        source = source if source and name in SUMMARIZERS else [*source, END]
        target = [*target, END]
        expected = naive_steps(settings, model, source, target)
        for step, (log_probs, attention) in zip(steps, expected, strict=False):
            np.testing.assert_allclose(step.log_probs[row], log_probs, atol=1e-5)
            if attention is None:
                assert step.attention is None
                continue
            np.testing.assert_allclose(step.attention[row, : len(source)], attention, atol=1e-10)
            assert not step.attention[row, len(source) :].any()
        total = -sum(log_probs[y] for (log_probs, _), y in zip(expected, target, strict=True))
        assert float(nll[row]) == pytest.approx(total, abs=1e-9)


@pytest.mark.slow
@every_variant
def test_gradients_agree_with_finite_differences(settings):
    model, batch = lively_model(settings).double(), batch_of(SOURCE, target=TARGET)
    model.loss(batch, 0.1).objective.backward()
    for name, weight in model.named_parameters():
        direction, ends = torch.randn_like(weight), []
        with torch.no_grad():
            for move in (1e-6, -2e-6):
                weight += move * direction
                ends.append(float(model.loss(batch, 0.1).objective))
            weight += 1e-6 * direction
        assert weight.grad.any(), name
        slope = float((weight.grad * direction).sum())
        assert slope == pytest.approx((ends[0] - ends[1]) / 2e-6, abs=1e-5), name


@pytest.mark.parametrize(
    "settings", [x for x in VARIANTS.values() if getattr(x, "copy", "none") == "none"]
)
def test_a_model_that_cannot_copy_learns_a_rows_own_word_as_unknown(settings):
    model = lively_model(settings)
    copied, unknown = ([[5, word, 6]] for word in (TARGET_WORDS + 1, UNKNOWN))
    losses = [model.loss(batch_of([[4, 5]], target=target)).nll for target in (copied, unknown)]
    assert losses[0] == losses[1]


@every_variant
def test_mixed_precision_stays_close_to_full_precision(settings):
    model, batch = lively_model(settings), batch_of(SOURCE, target=TARGET)
    found = []
    for mixed in (False, True):
        with torch.autocast("cpu", torch.bfloat16, enabled=mixed):
            loss = model.loss(batch, 0.1).objective
        gradients = torch.autograd.grad(loss, list(model.parameters()))
        found.append((loss.item(), torch.cat([gradient.flatten() for gradient in gradients])))
    assert found[1][0] != found[0][0]
    assert found[1][0] == pytest.approx(found[0][0], rel=0.02)
    assert torch.cosine_similarity(found[0][1], found[1][1], dim=0) > 0.98


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_the_fused_loss_equals_cross_entropy_over_several_chunks(smoothing, monkeypatch):
    monkeypatch.setattr("s2s.s2s_models.layers.output._CPU_LOGITS", 256 * 30)
    torch.manual_seed(0)
    layer = OutputLayer(8, 30).double()
    features = torch.randn(70, 9, 8, dtype=torch.float64, requires_grad=True)
    target = torch.randint(30, (70, 9))
    fused = layer.loss(features, target, smoothing).objective
    plain = torch.nn.functional.cross_entropy(
        layer(features).transpose(1, 2),
        target,
        ignore_index=PAD,
        reduction="sum",
        label_smoothing=smoothing,
    )
    torch.testing.assert_close(fused, plain)
    inputs = [features, layer.weight, layer.bias]
    torch.testing.assert_close(*(torch.autograd.grad(x / 7, inputs) for x in (fused, plain)))


def test_drawn_words_hold_the_targets_and_estimate_the_softmaxs_sum_without_bias():
    torch.manual_seed(0)
    target, scores = torch.tensor([[90, 5, PAD], [90, 101, 33]]), torch.rand(100)
    sums = []
    for _ in range(3000):
        words, log_chance, places = draw_words(target, 100, 30)
        assert places[1, 1] == len(words.unique()) == 30  # a row's own word stays past the end
        assert words[places.clamp(max=29)][target < 100].equal(target[target < 100])
        sums.append((scores[words] / log_chance.exp()).sum())
    assert float(torch.stack(sums).mean()) == pytest.approx(float(scores.sum()), rel=0.01)


def test_a_sampled_softmax_is_near_the_whole_one_and_is_for_training_only():
    torch.manual_seed(0)
    layer, features, target = OutputLayer(8, 500), torch.randn(4, 9, 8), torch.randint(500, (4, 9))
    whole = layer.loss(features, target, 0).objective.item()
    layer.sampled_words = 200
    (loss := layer.loss(features, target, 0).objective).backward()
    assert whole != loss.item() == pytest.approx(whole, rel=0.03)
    assert layer.weight.grad.any(1).sum() == 200
    assert layer.eval().loss(features, target, 0).objective == whole


def test_sutskevers_model_has_the_papers_384_million_weights():
    with torch.device("meta"):
        model = SutskeverSettings(model="sutskever").build(160_000, 80_000)
    assert round(sum(weight.numel() for weight in model.parameters()) / 1e6) == 384


def test_dropout_keeps_the_mean_and_is_off_in_evaluation():
    torch.manual_seed(0)
    dropout, ones = Dropout(0.25), torch.ones(100_000)
    assert float((dropout(ones) == 0).float().mean()) == pytest.approx(0.25, abs=0.01)
    assert float(dropout(ones).mean()) == pytest.approx(1, abs=0.01)
    assert dropout.eval()(ones).equal(ones)


@torch.no_grad()
def test_rnnsearch_starts_as_the_paper_says():
    sizes = {"embedding": 62, "hidden": 100, "alignment": 100, "maxout": 50}
    model = BahdanauSettings(model="bahdanau", **sizes).build(300, 300)
    assert isinstance(model, RNNsearch)
    for unit in (model.forward_encoder, model.backward_encoder, model.decoder):
        for square in (*unit.gates.weight.chunk(2), unit.candidate.weight):
            torch.testing.assert_close(square @ square.T, torch.eye(100), atol=1e-5, rtol=0)
    for layer, deviation in [(model.query, 0.001), (model.key, 0.001), (model.readout, 0.01)]:
        assert float(layer.weight.std()) == pytest.approx(deviation, rel=0.05)
    assert not any(weight.any() for weight in model.parameters() if weight.dim() == 1)


@pytest.mark.parametrize(("steps", "reached"), [(None, [4, 5, 6]), (2, [5, 6]), (1, [6])])
def test_truncated_back_propagation_stops_at_each_cut(steps, reached):
    model, seen = lively_model(chopra(cell="lstm", backprop_steps=steps)), []
    model.output.loss = lambda features, *rest: seen.append(features)
    model.loss(batch_of([[7, 8]], target=[[4, 5, 6]]))
    seen[0][0, -1].sum().backward()  # the last position, which reads the word 6
    moved = model.target_embedding.weight.grad.any(1)
    assert [word for word in (4, 5, 6) if moved[word]] == reached


@pytest.mark.parametrize("settings", VARIANTS.values(), ids=VARIANTS)
def test_plans_count_of_weights_is_within_a_tenth(settings):
    widths = {"embedding", "hidden", "alignment", "maxout", "feed_forward"} & vars(settings).keys()
    wide = replace(settings, **dict.fromkeys(widths, 300))
    with torch.device("meta"):
        weights = sum(weight.numel() for weight in wide.build(9000, 7000).parameters())
    assert wide.rough_weights(9000, 7000) == pytest.approx(weights, rel=0.1)

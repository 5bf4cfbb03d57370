import math

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from s2s.s2s_models.decoding.search import search
from s2s.s2s_models.layers import lstm
from s2s.s2s_models.layers.output import CopyScores, OutputLayer
from s2s.s2s_models.layers.pointer import Slots
from s2s.s2s_models.settings import END, PAD, START, UNKNOWN, SearchSettings
from tests.oracles import equations
from tests.s2s_models.small import TARGET_WORDS, ZHAO, batch_of, lively_model, sentences, zhao

OWN = TARGET_WORDS
# Words that repeat; words that can be read but not generated (11 and 12); words outside the
# vocabulary, one of them twice; and the text `<unk>`.
SOURCE = [[5, 12, 5, UNKNOWN, 7, UNKNOWN, 12, UNKNOWN], [9], [UNKNOWN, 11, 4, 4, 4]]
COPY_IDS = [[5, OWN, 5, OWN + 1, 7, OWN + 2, OWN, OWN + 1], [9], [UNKNOWN, OWN, 4, 4, 4]]
TAGS = [[0, 0, 1, 1, 0, 0, 0, 0], [1], [0, 0, 0, 1, 0]]
TARGET = [[5, OWN + 1, OWN, 6, OWN + 2], [9, UNKNOWN], [OWN, 4, UNKNOWN]]
BATCH = batch_of(SOURCE, copy_ids=COPY_IDS, tags=TAGS, target=TARGET)


@pytest.mark.parametrize("settings", ZHAO.values(), ids=ZHAO)
@torch.no_grad()
def test_each_variant_agrees_with_the_naive_equations(settings):
    model = lively_model(settings).double()
    weights = {name: tensor.numpy() for name, tensor in model.state_dict().items()}
    target = model.known(BATCH.target) if settings.copy == "none" else BATCH.target
    steps, state = [], model.encode(BATCH)
    for tokens in [torch.full((3,), START), *target.unbind(1)[:-1]]:
        steps.append(model.step(tokens, state))
        state = steps[-1].state
    nll = model.loss(BATCH).nll

    for row, columns in enumerate(zip(SOURCE, COPY_IDS, TAGS, strict=True)):
        gold = [*TARGET[row], END]
        expected = equations.zhao(weights, *columns, gold, settings)
        for step, (log_probs, attention) in zip(steps, expected, strict=False):
            dense = [log_probs.get(word, -math.inf) for word in range(step.logits.shape[1])]
            np.testing.assert_allclose(step.log_probs[row], dense, atol=1e-5)
            assert (step.attention is None) == (attention is None)
            if attention is not None:
                np.testing.assert_allclose(
                    step.attention[row, : len(attention)], attention, atol=1e-10
                )
        total = -sum(p.get(y, p[UNKNOWN]) for (p, _), y in zip(expected, gold, strict=True))
        assert float(nll[row]) == pytest.approx(total, abs=1e-9)


@pytest.mark.parametrize(("reduce", "score"), [("amax", 2.0), ("sum", 3.0)])
def test_a_repeated_word_has_one_copy_score_and_padding_has_none(reduce, score):
    a_b_a = torch.tensor([[20, 5, 20, PAD]])
    slots = Slots.of(a_b_a, a_b_a)
    scores = slots.scores(torch.tensor([[[2.0, 0.0, 1.0, 9.0]]]), reduce)[0, 0]
    held = zip(slots.words[0].tolist(), scores.tolist(), strict=True)
    assert [pair for pair in held if pair[1] > -math.inf] == [(5, 0.0), (20, score)]


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_the_fused_loss_with_copy_scores_equals_one_plain_softmax(smoothing):
    torch.manual_seed(0)
    layer, words = OutputLayer(8, 30).double(), torch.randint(20, 40, (70, 6))
    features = torch.randn(70, 9, 8, dtype=torch.float64, requires_grad=True)
    raw = (5 * torch.randn(70, 9, 6, dtype=torch.float64)).requires_grad_()
    target = torch.where(torch.rand(70, 9) < 0.5, words[:, :1], torch.randint(30, (70, 9)))
    slots = Slots.of(words, words)
    scores = slots.scores(raw, "amax")
    copy = slots.against(scores, target)
    assert isinstance(copy, CopyScores)
    fused = layer.loss(features, target, smoothing, copy).objective

    q = torch.cat([layer(features), scores], 2).softmax(2)
    spelt = torch.cat([torch.arange(30).expand(70, 30), slots.words], 1)
    p = (q * (spelt[:, None] == target[..., None])).sum(2)
    plain = -(1 - smoothing) * p.log() - smoothing * q[..., :30].log().mean(2)
    plain = plain[target != PAD].sum()
    torch.testing.assert_close(fused, plain)
    inputs = [features, raw, layer.weight, layer.bias]
    gradients = (torch.autograd.grad(x / 7, inputs, retain_graph=True) for x in (fused, plain))
    torch.testing.assert_close(*gradients)


def test_a_row_copies_only_its_own_words():
    model = lively_model(zhao())
    with torch.no_grad():
        model.output.bias -= 8  # so that it would rather copy
    lists = search(model, BATCH, 6, SearchSettings(max_length_extra=4), n_best=6)
    copied = [{x for one in found for x in one.tokens if x >= OWN} for found in lists]
    assert copied[0] <= {OWN, OWN + 1, OWN + 2}
    assert copied[0]
    assert (copied[1], copied[2] - {OWN}) == (set(), set())


class Largest(TorchDispatchMode):
    elements = 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **kwargs or {})
        sizes = [x.numel() for x in tree_leaves(result) if isinstance(x, torch.Tensor)]
        self.elements = max([self.elements, *sizes])
        return result


@pytest.mark.slow
@pytest.mark.parametrize("copy", ["sum", "maxout"])
def test_no_tensor_has_batch_by_length_by_vocabulary_elements(copy):
    batch, length, words = 40, 30, 60_000
    model = zhao(copy=copy).build(words, words)
    source = sentences([length] * batch, words)
    rows = batch_of(source, copy_ids=source, target=source)
    with Largest() as largest:
        model.loss(rows).objective.backward()
        search(model.eval(), rows, 3, SearchSettings(max_length_ratio=0, max_length_extra=3))
    assert words * batch < largest.elements < batch * length * words / 4


def test_frozen_vectors_stay_as_they_were_given():
    model, vectors = lively_model(zhao()), torch.randn(9, 5)
    model.freeze_vectors(vectors)
    model.loss(BATCH).objective.backward()
    assert model.embedding.weight[4:].equal(vectors)
    assert [name for name, x in model.named_parameters() if x.grad is None] == ["embedding.weight"]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_the_padded_lstm_equals_torchs_packed_one(dtype):
    torch.manual_seed(0)
    layer = torch.nn.LSTM(4, 5, batch_first=True, bidirectional=True, dtype=dtype)
    inputs, lengths = torch.randn(3, 6, 4, dtype=dtype, requires_grad=True), torch.tensor([2, 6, 1])
    is_padding = torch.arange(6) >= lengths[:, None]
    found = []
    for states, cell in (
        lstm._read_padded(layer, inputs, is_padding),
        lstm.Packing.of(lengths, inputs).read(layer, inputs),
    ):
        states = states[~is_padding]
        loss = states.sin().sum() + cell.square().sum()
        found.append([states, cell, *torch.autograd.grad(loss, [inputs, *layer.parameters()])])
    torch.testing.assert_close(*found)

"""CTranslate2's search against Transformers' own."""

import random
from statistics import median

import pytest
import torch

from s2s.s2s_models.checkpoint import copy_weights
from s2s.tasks.systems.pretrained import engine
from s2s.tasks.systems.pretrained.cpu_search import CpuSearch
from s2s.tasks.systems.pretrained.search import Rules, scored, search
from tests import tiny_pretrained

pytest.importorskip("ctranslate2")

MODELS = {
    "t5": tiny_pretrained.t5,
    "flan": lambda folder: tiny_pretrained.t5(
        folder, feed_forward_proj="gated-gelu", tie_word_embeddings=False
    ),
    "bart": tiny_pretrained.bart,
    "marian": tiny_pretrained.marian,
}


def taught_to_copy(model, rows):
    """An untrained model never ends an output."""
    first = model.generation_config.forced_bos_token_id
    labels = torch.tensor([[first] * (first is not None) + row for row in rows])
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(25):
        model(torch.tensor(rows), labels=labels).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    return model.eval()


@pytest.mark.parametrize("name", MODELS)
def test_both_engines_give_the_same_lists_and_log_probabilities(name, tmp_path):
    model, draw = engine.open_model(MODELS[name](tmp_path / name), ""), random.Random(0)
    end = model.generation_config.eos_token_id
    rows = [[*draw.choices(range(5, 15), k=4), end] for _ in range(32)]
    model = taught_to_copy(model, rows)
    rows = [row[number % 3 :] for number, row in enumerate(rows[:12])]
    limits, quick = [1, *[20] * 11], CpuSearch.of(model)
    for beam, penalty in [(1, 1.0), (3, 0.0), (3, 1.0), (4, 2.0)]:
        rules = Rules(beam, beam, penalty, end, [model.generation_config.pad_token_id])
        with torch.inference_mode():
            expected = search(model, rows, limits, rules)
        lists = quick(rows, limits, rules)
        assert lists[0] is None
        assert any(lists)
        for ours, theirs, limit in zip(lists, expected, limits, strict=True):
            if ours is None:
                assert max(len(x.ids) for x in theirs) > limit
                continue
            assert [x.ids for x in ours] == [x.ids for x in theirs]
            assert [x.log_prob for x in ours] == pytest.approx(
                [x.log_prob for x in theirs], abs=2e-3
            )

    weights, rounded = copy_weights(model), CpuSearch.of(model, in_int8=True)
    torch.testing.assert_close(copy_weights(model), weights, rtol=0, atol=0)
    lists = rounded(rows, [20] * len(rows), Rules(1, 1, 1.0, end, []))
    errors = [
        abs(found[0].log_prob - scored(model, [row], [found[0].ids])[0].log_prob)
        / len(found[0].ids)
        for row, found in zip(rows, lists, strict=True)
        if found
    ]
    assert 1e-4 < median(errors) < 0.08


def test_a_model_that_it_would_compute_otherwise_is_left_to_transformers(tmp_path):
    folder = tiny_pretrained.t5(tmp_path, layer_norm_epsilon=1.0)
    assert CpuSearch.of(engine.open_model(folder, "")) is None

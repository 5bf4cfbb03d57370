from dataclasses import replace

import numpy as np
import pytest
import torch

from s2s.s2s_models.decoding.ensemble import Ensemble
from s2s.s2s_models.decoding.search import search
from s2s.s2s_models.fast import cuda_graphs
from s2s.s2s_models.settings import SearchSettings, TrainSettings
from s2s.s2s_models.training.backward import Gradient
from s2s.s2s_models.training.distributed import ProcessGroup
from s2s.s2s_models.training.optimizers import build_optimizer, update
from tests.oracles.replay import TapeRecorder
from tests.s2s_models.small import (
    SOURCE_WORDS,
    VARIANTS,
    batch_of,
    lively_model,
    reversal_corpus,
    sentences,
)

NAMES = ["cho", "sutskever", "bahdanau", "luong-dot", "rush-conv", "abs", "ras-lstm"]
NAMES += ["s2s-a-at-mp-gsa", "transformer", "multihop"]
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=needs_gpu)])
def device(request, monkeypatch):
    if request.param == "cuda":
        yield torch.device("cuda")
        return
    monkeypatch.setattr(cuda_graphs, "Recorder", TapeRecorder)
    before = TapeRecorder.replays
    yield torch.device("cpu")
    assert TapeRecorder.replays > before


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_replayed_passes_train_as_plain_ones_do(name, device):
    corpus, found = reversal_corpus(24), []
    plain = TrainSettings(steps=1, optimizer="sgd", micro_batch=3, precision="fp32")
    for settings in (plain, replace(plain, cuda_graphs=True)):
        model = lively_model(VARIANTS[name]).to(device, torch.float64)
        for layer in model.modules():  # cuDNN has no backward pass in eval mode
            if isinstance(layer, torch.nn.RNNBase):
                layer.train()
        gradient = Gradient(model, corpus, settings, ProcessGroup())
        optimizer, losses = build_optimizer(model.parameters(), settings), []
        for local in gradient.prefetch(np.arange(24).reshape(4, 6)):
            losses.append(gradient.add(local))
            update(optimizer, 0.1, None)
        found.append([*losses, *model.parameters()])
    torch.testing.assert_close(*found, atol=1e-5, rtol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("names", [*([name] for name in NAMES), ["cho", "luong"]], ids="+".join)
def test_replayed_steps_search_as_plain_ones_do(names, device):
    members = [lively_model(VARIANTS[name]).to(device, torch.float64) for name in names]
    model = Ensemble(members) if len(members) > 1 else members[0]
    recorded = cuda_graphs.with_recorded_steps(model)
    for seed in range(3):
        batch = batch_of(sentences([3, 6, 1, 5, 2], SOURCE_WORDS, seed)).to(device)
        plain, replayed = (
            [x for some in search(one, batch, 3, SearchSettings(), 3, (), True) for x in some]
            for one in (model, recorded)
        )
        assert [x.tokens for x in replayed] == [x.tokens for x in plain]
        assert [x.score for x in replayed] == pytest.approx([x.score for x in plain], abs=1e-4)

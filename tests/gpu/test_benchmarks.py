"""The scripts that a real GPU will run, at a tiny size. These need only torch."""

import json
import math
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest
import torch

from s2s.s2s_models.settings import RESERVED, SearchSettings, TrainSettings
from tests.s2s_models.small import TARGET_WORDS, reversal_corpus, zhao


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    monkeypatch.setenv("S2S_TUNE_ALLOCATOR", "0")


def test_zhaos_training_stops_at_its_deadline_and_then_ends(tmp_path):
    import zhao_on_squad

    arrays = {"vectors": np.random.default_rng(0).normal(size=(TARGET_WORDS - RESERVED, 2))}
    for split in ("train", "valid"):
        for name, column in vars(reversal_corpus(8)).items():
            arrays |= {f"{split}.{name}.ids": column.ids, f"{split}.{name}.offsets": column.offsets}
    np.savez(tmp_path / zhao_on_squad.ARRAYS, **arrays)
    settings = zhao(), TrainSettings(epochs=2, rate=0.02), SearchSettings(max_length_extra=0)
    named = dict(zip(("model", "train", "search"), map(asdict, settings), strict=True))
    (tmp_path / zhao_on_squad.SETTINGS).write_text(json.dumps(named))
    with pytest.raises(zhao_on_squad.OutOfTimeError, match="step 0 of 2"):
        zhao_on_squad.train(tmp_path, 0)
    first, second = zhao_on_squad.train(tmp_path, math.inf)["valid_perplexities"]
    assert second < first


def test_the_benchmark_gives_every_figure():
    import gpu

    paper = replace(gpu.PAPERS["zhao"], model=zhao(), words=(20, 20), lengths=(4, 2), beam=2)
    assert all(0 < figure < math.inf for figure in gpu.plainly(paper, 0).values())


@pytest.mark.parametrize(("name", "most"), [("rnnsearch", 2300), ("zhao", 400)])
def test_a_step_stays_within_its_kernels(simulation, name, most):
    import count_kernels
    from paper_models import PAPERS, steps

    paper = count_kernels.narrowed(PAPERS[name])
    work = steps(paper.build(torch.device("cuda")), paper.corpus(160, 0), paper.training)
    assert count_kernels.counted(simulation, work, 1)[0] < most

"""Whole systems and runs on the device. These need all of s2s installed."""

import gc
from importlib.util import find_spec

import pytest
import torch

if not find_spec("prefect"):  # importing it would fix its settings before a server is named
    pytest.skip("needs Prefect", allow_module_level=True)

import s2s
from s2s.s2s_models.training.trainer import Trainer
from s2s.tasks.engine.progress import Reporter
from tests import tiny_pretrained
from tests.building import build

SHORT = "{beams: [1, 2], max_length_ratio: 0, max_length_extra: 3}"
SOURCES = ["one two three.", "four five.", "ten.", "zero one."]


@pytest.mark.parametrize("name", ["t5", "bart"])
def test_a_pretrained_model_is_fine_tuned_and_searched_there(project, name, monkeypatch):
    folder = getattr(tiny_pretrained, name)(project.folder / name)
    own = f"name: '{folder}', train: {{steps: 2}}, decode: {SHORT}"
    built = build(
        project, "package", f"systems={{luong: null, mine: {{model: pretrained, {own}}}}}"
    )
    assert built["train:mine"][0].result.facts["device"] == "cuda"
    (on_gpu,) = s2s.load_model(built["package:mine"][1]).n_best(SOURCES[:1], 2)
    monkeypatch.setattr("s2s.tasks.systems.pretrained.system.best_device", lambda: "cpu")
    (on_cpu,) = s2s.load_model(built["package:mine"][1]).n_best(SOURCES[:1], 2)
    assert [x.text for x in on_gpu] == [x.text for x in on_cpu]
    assert [x.score for x in on_gpu] == pytest.approx([x.score for x in on_cpu], abs=1e-3)


def test_out_of_memory_a_search_halves_its_batch(project, squeezed):
    built = build(project, "package", "train.steps=1", f"decode={SHORT}", "decode.shortlist=5")
    model = s2s.load_model(built["package:luong"][1])
    free, halved = squeezed(lambda: model.generate(SOURCES * 8, beam=4), 0.5)
    assert halved == free


@pytest.mark.usefixtures("prefect_api")
def test_a_whole_run_holds_no_memory_between_systems_even_after_a_failure(project, monkeypatch):
    held, say, run = {}, Reporter.say, Trainer.run

    def noting(self, message):
        if message.startswith("running"):
            held[self._name] = torch.cuda.memory_allocated()
        say(self, message)

    def failing_first(self):
        run(self)
        if "train:second" not in held:
            raise ValueError("planted")

    monkeypatch.setattr(Reporter, "say", noting)
    monkeypatch.setattr(Trainer, "run", failing_first)
    # cuBLAS keeps a workspace for this thread, and one for autograd's.
    torch.nn.Linear(8, 8).cuda()(torch.ones(8, 8, device="cuda")).sum().backward()
    gc.collect()
    before = torch.cuda.memory_allocated()
    second = "systems.second={model: rush, embedding: 8, hidden: 8}"
    settings = "train.steps=2", f"decode={SHORT}", second
    status, _, log = project.s2s("run", project.recipe, *(f"--set={x}" for x in settings))
    assert (status, "train:luong failed: ValueError: planted" in log) == (1, True)
    assert f"Networks train on {torch.cuda.get_device_name()}" in log
    assert {"train:second", "decode:second/news/beam2", "report:mine"} <= held.keys()
    assert held == dict.fromkeys(held, before)

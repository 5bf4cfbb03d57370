import shutil
import subprocess
from types import SimpleNamespace

import pytest
import torch

from s2s.errors import InputError
from s2s.flows.config.load import load_recipe
from s2s.flows.config.merge import BUILT_IN
from s2s.flows.graph.needs import needs_of
from s2s.flows.graph.work import Work
from s2s.flows.runtime import preflight
from s2s.s2s_models import device
from s2s.tasks.engine.store import bytes_in
from tests.building import build
from tests.flaky_server import serving


@pytest.fixture(autouse=True)
def no_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(device, "tried_device", device.tried_device.__wrapped__)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=10**12))


def test_a_papers_recipe_is_refused_before_anything_is_fetched(project, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving({}) as mirror:
        message = project.refusal("run", "bahdanau2015", "--set", f"data.mirror={mirror.url('')}")
    assert "bahdanau2015 needs a GPU" in message
    assert mirror.requests == []
    assert not project.workspace.exists()


def test_its_data_and_a_recipe_that_extends_it_need_none(project, capsys):
    project.recipe.write_text("extends: bahdanau2015\n")
    preflight.check(Work.of("bahdanau2015", [], project.workspace, until="encode"), None)
    assert capsys.readouterr().err == ""
    preflight.check(Work.of("bahdanau2015", ["needs_gpu=false"], project.workspace), None)
    preflight.check(Work.of(project.recipe, [], project.workspace), None)
    assert capsys.readouterr().err.count("Networks train on the CPU.") == 2


def test_each_recipe_that_says_it_needs_a_gpu_has_the_mark():
    says = {name for name, path in BUILT_IN.items() if "Needs a GPU" in path.read_text()}
    assert says == {name for name in says if load_recipe(name).sections.needs_gpu}
    assert len(says) == 9


def test_a_gpu_that_torch_cannot_use_is_named_with_the_build_to_install(monkeypatch):
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(shutil, "which", lambda name: name)
    listed = SimpleNamespace(returncode=0, stdout="NVIDIA A100, 535.104\n")
    monkeypatch.setattr(subprocess, "run", lambda *command, **options: listed)
    unseen = device.tried_device()

    def no_kernel(*shape, **options):
        raise RuntimeError("CUDA error: no kernel image is available\nMore lines")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)
    failing = device.tried_device()
    assert "A100 (driver 535.104)" in unseen.obstacle
    assert "(CUDA error: no kernel image is available)" in failing.obstacle
    for choice in (unseen, failing):
        assert (choice.device.type, "cu126" in choice.obstacle) == ("cpu", True)


def test_a_disk_that_is_too_small_is_refused(project, monkeypatch):
    work = Work.of("bahdanau2015", [], project.workspace, until="fetch")
    assert needs_of(work).download == 6_655_754_089
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=6 * 10**9))
    with pytest.raises(InputError, match=r"needs about 6\.66 GB of disk, and .* has 6 GB free"):
        preflight.check(work, None)


@pytest.mark.slow
def test_the_estimate_is_near_what_a_real_corpus_takes_and_falls_to_nothing(project, real_data):
    project.recipe.write_text("extends: multi30k-small\nsystems: {luong: {}}\n")
    settings = f"data.root={real_data('multi30k')}", "train.steps=1", "data.valid.limit=20"
    before = needs_of(Work.of(project.recipe, settings, project.workspace, until="train"))
    manifest, _ = build(project, "train", *settings)["train:luong"]
    assert before.disk == pytest.approx(bytes_in(project.workspace / "store"), rel=0.3)
    assert before.gpu_memory == pytest.approx(16 * manifest.result.facts["parameters"], rel=0.3)
    assert str(needs_of(Work.of(project.recipe, settings, project.workspace, until="train"))) == ""


def test_a_training_that_will_be_reused_needs_no_gpu_or_disk(project, monkeypatch):
    build(project, "train", "train.steps=1")
    project.edit("test.en", "\n", " ten\n")
    work = Work.of(project.recipe, ["train.steps=1", "needs_gpu=true"], project.workspace, "train")
    assert [*work.forecasts.values()][-1].status == "pending"
    small = SimpleNamespace(free=needs_of(work).disk / 10)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: small)
    preflight.check(work, None)
    with pytest.raises(InputError, match="needs a GPU"):  # had its turn come
        preflight.check_gpus(work, work.nodes[-1])


def test_too_few_gpus_are_refused_at_once(project, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    assert "the GPUs here number 1" in project.refusal(
        "run", project.recipe, "--set=train.devices=2"
    )
    assert not project.workspace.exists()

"""How a machine of any size would be divided."""

import os
import signal
import subprocess
import sys

import pytest
import torch

from s2s.errors import InputError
from s2s.flows.graph.work import Work
from s2s.flows.runtime import machine
from s2s.flows.runtime.build import Build
from s2s.tasks.engine import cores
from s2s.tasks.engine.progress import Reporter
from tests.building import build

SEEDS = (
    "systems.luong.train.seed=1",
    *(
        f"systems.{name}={{model: luong, embedding: 8, hidden: 8, train: {{seed: {seed}}}}}"
        for seed, name in enumerate("bc", 2)
    ),
)


@pytest.fixture
def divided(project, monkeypatch):
    """Gives a machine and the recipe's trainings."""

    def make(*overrides, count=8, free=None, memory=10**11, gpus=(), jobs=""):
        build(project, "encode", *overrides)
        monkeypatch.setenv("S2S_JOBS", jobs)
        monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
        monkeypatch.setattr(machine, "cores", lambda: count)
        monkeypatch.setattr(machine, "torch_threads", lambda: count)
        monkeypatch.setattr(machine, "free_cores", lambda: free or count)
        monkeypatch.setattr(machine, "free_memory_bytes", lambda: memory)
        monkeypatch.setattr(machine.Machine, "_gpus", [*gpus])
        work = Work.of(str(project.recipe), overrides, project.workspace)
        store = work.store
        built = {x: store.available(y.manifest) for x, y in work.forecasts.items() if y.manifest}
        nodes = (node for node in work.nodes if node.stage.name == "train")
        builds = [Build(store, x, store.inputs(x, built), False, "run", 1) for x in nodes]
        return machine.Machine(work), builds

    return make


def shares(host, builds):
    return [host.take(one, builds[at:]) for at, one in enumerate(builds)]


@pytest.mark.parametrize(
    ("given", "threads"),
    [
        ({"count": 12}, [4, 4, 4]),
        ({"count": 2}, [1, 1, None]),
        ({"count": 12, "free": 7}, [2, 2, 2]),
        ({"jobs": "2"}, [4, 4, None]),
        ({"memory": 2.5e9}, [4, 4, None]),
        ({"memory": 1e8}, [8, None, None]),
    ],
)
def test_trainings_share_the_cores_evenly_as_far_as_they_fit(divided, given, threads):
    assert [share and share.threads for share in shares(*divided(*SEEDS, **given))] == threads


def test_a_network_leaves_a_share_to_a_system_that_is_tuned_but_not_to_one_that_counts(divided):
    host, builds = divided("systems.other={model: phrases}")
    assert [share.threads for share in shares(host, builds)] == [4, 4]
    host, builds = divided("systems.other={model: ngram}")
    assert [share and share.threads for share in shares(host, builds)] == [8, None]


def test_a_gpu_has_one_training_at_a_time(divided):
    host, builds = divided(*SEEDS, gpus=["4", "6"])
    assert [share and share.gpus for share in shares(host, builds)] == [("4",), ("6",), None]
    host.release(builds[1].node)
    assert host.take(builds[2], builds[2:]).gpus == ("6",)
    assert host.has_room_for_two([])
    assert not divided(*SEEDS, gpus=["0"])[0].has_room_for_two([])


def test_a_training_waits_for_the_one_whose_checkpoint_it_continues(divided):
    one = "{model: luong, hidden: 8, train: {epochs: %d}}"
    host, builds = divided("systems.luong=null", f"systems.a={one % 1}", f"systems.b={one % 2}")
    assert [share and share.threads for share in shares(host, builds)] == [8, None]


def test_a_stage_that_was_killed_runs_by_itself_once(divided):
    host, (killed, other, _) = divided(*SEEDS)
    assert host.reserve_for(killed.node)
    assert host.take(other, [other, killed]) and not host.take(killed, [killed])
    host.release(other.node)
    assert host.take(killed, [other, killed]) and not host.take(other, [other])
    assert not host.reserve_for(killed.node)


def test_one_network_beside_a_baseline_takes_the_free_cores_in_the_runs_own_process(divided):
    host, (training,) = divided("systems.copy={model: copy}", free=5)
    assert not host.has_room_for_two([])
    assert host.threads_here(training) == 5


def test_a_training_keeps_the_threads_that_it_began_with(divided, monkeypatch):
    counts = [3]  # real ones would take minutes beside the other tests
    monkeypatch.setattr(torch, "get_num_threads", lambda: counts[-1])
    monkeypatch.setattr(torch, "set_num_threads", counts.append)
    _, (short,) = divided("train.epochs=1")
    assert short(Reporter(""), threads=2).manifest.result.facts["threads"] == 2
    assert counts == [3, 2, 3]
    host, (longer,) = divided("train.epochs=2")
    assert host.threads_here(longer) == host.take(longer, [longer]).threads == 2
    host.release(longer.node)
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    assert host.threads_here(longer) == 8
    smaller, (moved,) = divided("train.epochs=2", count=1)
    assert smaller.threads_here(moved) is None
    assert smaller.take(moved, [moved]).threads == 1


def test_a_wrong_number_of_jobs_is_named(divided):
    with pytest.raises(InputError, match="S2S_JOBS is `all`"):
        divided(jobs="all")


@pytest.mark.skipif(cores.cores() != 2, reason="must fill all cores but one")
def test_another_programs_core_is_not_free():
    detached = "import os; os.fork() and os._exit(0); print(os.getpid(), flush=True)\nwhile 1: pass"
    with subprocess.Popen([sys.executable, "-c", detached], stdout=subprocess.PIPE) as parent:
        busy = int(parent.stdout.readline())
        parent.wait()
        try:
            assert cores.free_cores() == 1
        finally:
            os.kill(busy, signal.SIGKILL)

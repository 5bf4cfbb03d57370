"""Systems in worker processes of this machine."""

import json
import re
import signal

import pytest

from s2s.errors import InputError
from s2s.flows.runtime import preflight
from s2s.tasks.engine.parallel import cores
from tests.building import build
from tests.end_to_end.processes import processes_of, start, wait_for
from tests.end_to_end.views import flow_states, runs_by_name, stage_tasks, statuses

pytestmark = pytest.mark.skipif(cores() < 2, reason="needs two cores")

NETWORK = "{model: luong, embedding: 24, hidden: 24, layers: 1, train: {%s, patience: null}}"


def two_more(first, second):
    return [f"systems.first={NETWORK % first}", f"systems.second={NETWORK % second}"]


def started(project, overrides, *arguments):
    sets = (f"--set={one}" for one in overrides)
    return start(project, "run", project.recipe, *sets, *arguments, variables={"S2S_JOBS": ""})


def read_until_both_train(process):
    seen = set()
    for line in process.stderr:
        seen.update(re.findall(r"train:(\w+): epoch 1:", line))
        if len(seen) == 2:
            return
    pytest.fail("the run has ended")


def workers_of(project):
    return [x for x in processes_of(project) if "popen_loky_posix" in " ".join(x.cmdline())]


def test_ctrl_c_ends_two_trainings_that_run_at_once(finished):
    with started(finished, two_more("epochs: 9999", "epochs: 9999, seed: 2")) as process:
        read_until_both_train(process)
        process.send_signal(signal.SIGINT)
        log = process.communicate()[1]
    assert (process.returncode, log.splitlines()[-1]) == (130, "s2s: interrupted")
    assert "Traceback" not in log
    assert [statuses(finished)[f"{x} #2"] for x in ("mine", "first", "second")] == ["KILLED"] * 3
    tags = runs_by_name(finished)["mine #2"].data.tags
    assert "RUNNING" not in dict(flow_states(tags)).values()
    trainings = {x["name"]: x["state_type"] for x in stage_tasks(tags)}
    assert trainings["train:first"] == trainings["train:second"] == "CRASHED"
    wait_for(lambda: not processes_of(finished), 30)


@pytest.mark.long
def test_a_killed_worker_starts_again_and_a_failed_system_stops_no_other(finished):
    overrides = two_more("epochs: 9", "epochs: 9, seed: 2")
    diverging = f"systems.third={NETWORK % 'optimizer: sgd, rate: 1e30, clip_norm: null'}"
    with started(finished, [*overrides, diverging, "decode.beams=1"]) as process:
        read_until_both_train(process)
        workers_of(finished)[0].kill()
        log = process.communicate()[1]
    assert process.returncode == 1
    assert log.splitlines()[-1].startswith("s2s: train:third failed: training diverged")
    assert "Traceback" not in log
    victim = re.search(r"train:(\w+): its process was killed, so it will start again", log)[1]
    assert f"train:{victim}: resuming at step" in log
    assert statuses(finished)["first #2"] == statuses(finished)["second #2"] == "FINISHED"
    assert "curves/valid_perplexity" in runs_by_name(finished)[f"{victim} #2"].data.metrics

    def weights():
        return build(finished, f"train:{victim}", *overrides)[f"train:{victim}"][0].files

    resumed = weights()
    (finished.workspace / "store").rename(finished.folder / "earlier")
    assert weights() == resumed


@pytest.mark.long
def test_a_killed_run_takes_its_workers_along_and_ends_as_one_that_takes_turns(finished):
    overrides = two_more("epochs: 9", "epochs: 9, seed: 2")
    with started(finished, overrides) as process:
        read_until_both_train(process)
        process.kill()
    wait_for(lambda: not processes_of(finished), 30)
    with started(finished, overrides, "--json") as process:
        output, log = process.communicate()
    assert log.count("resuming at step") == 2
    in_turns = finished.json("run", *(f"--set={one}" for one in overrides), "--force", "train")
    assert json.loads(output)["models"] == in_turns["models"]  # named by their content


def test_trainings_that_are_refused_as_they_start_hold_no_cores(finished, monkeypatch):
    def refuse(work, node):
        if node.stage.name == "train":
            raise InputError("No.")

    monkeypatch.delenv("S2S_JOBS")
    monkeypatch.setattr(preflight, "check", lambda work, ray: None)  # as if they might be reused
    monkeypatch.setattr(preflight, "check_gpus", refuse)
    overrides = *two_more("epochs: 1", "epochs: 2"), "train.seed=5", "needs_gpu=true"
    sets = (f"--set={one}" for one in overrides)
    assert finished.refusal("run", finished.recipe, *sets).endswith("failed: No.")
    assert {statuses(finished)[f"{x} #2"] for x in ("luong", "first", "second")} == {"FAILED"}

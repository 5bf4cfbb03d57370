import os
import re
import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from s2s.flows.runtime.servers import processes as servers
from tests.end_to_end.closed import assert_password_is_kept_nowhere_else
from tests.end_to_end.processes import processes_of, start, wait_for
from tests.end_to_end.views import password, prefect, runs_by_name, statuses

ENDLESS = ["train={epochs: 100000, patience: null}"]


@contextmanager
def serving(project, *options):
    """The process, and its server's API with the password."""
    arguments = "schedule", "mine.yaml", "--prefect-port", str(servers.free_port()), *options
    with (
        (project.folder / "log").open("a") as log,
        start(project, *arguments, embedded=True, stderr=log) as process,
    ):
        try:
            api = process.stdout.readline().split()[1].replace("v2/deployments", "api")
            yield process, (api, password(project))
        finally:
            process.terminate()


def flow_runs(api, state, subflows=False):
    """Those that a deployment started, or with `subflows` all."""
    wanted = {"state": {"name": {"any_": [state]}}}
    wanted |= {} if subflows else {"deployment_id": {"is_null_": False}}
    return prefect("flow_runs/filter", api, flow_runs=wanted, sort="EXPECTED_START_TIME_ASC")


@pytest.mark.long
def test_ticks_leave_unchanged_data_alone_and_retrain_after_a_change(finished):
    with serving(finished, "--every", "10s", "--timezone", "Europe/Paris") as (_, api):
        wait_for(lambda: len(flow_runs(api, "Completed")) >= 2)
        assert set(statuses(finished)) == {"mine #1", "luong #1"}
        finished.edit("train.en.gz", "one", "two")
        wait_for(lambda: statuses(finished).get("mine #2") == "FINISHED")
        assert runs_by_name(finished)["luong #2"].data.tags["stage/train"] == "ran"
        assert "Another `s2s schedule` serves mine" in finished.refusal("schedule", finished.recipe)
        assert "Traceback" not in finished.read("log")

        finished.write("train.fr", "un\n" * 186 + "\n" * 214)
        wait_for(lambda: "Fix its files" in finished.read("log"))
    wait_for(lambda: not processes_of(finished), 60)
    assert_password_is_kept_nowhere_else(finished)
    loss = "The training set has shrunk from 400 rows in run #2 to 186."
    assert f"{loss} Fix its files, or accept" in finished.read("log")
    assert (statuses(finished)["mine #3"], statuses(finished).get("luong #3")) == ("FAILED", None)
    assert loss in finished.s2s("run", finished.recipe, "--until", "clean")[1]
    assert "shrunk" not in finished.s2s("run", finished.recipe, "--until", "vocab")[1]


@pytest.mark.long
def test_runs_start_and_stop_from_prefect_and_missed_ticks_collapse(finished):
    def start_endless(api):
        (deployment,) = prefect("deployments/filter", api)
        route = f"deployments/{deployment['id']}/create_flow_run"
        before = finished.read("log").count("epoch ")
        run = prefect(route, api, parameters={"overrides": ENDLESS})
        wait_for(lambda: finished.read("log").count("epoch ") > before)
        return run["id"]

    with serving(finished, "--cron", "0 0 1 1 *") as (_, api):
        (command,) = wait_for(lambda: re.findall("To start mine now: (.*)", finished.read("log")))
        path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        options = """-p 'force=vocab ' -p 'overrides=["register=mine"]' --watch"""
        options += " --flow-run-name my-try"
        subprocess.run(f"{command} {options}", shell=True, env=os.environ | path, check=True)
        (named,) = flow_runs(api, "Completed")
        assert (named["name"], named["tags"]) == ("my-try", ["mine #2"])
        (deployment,) = prefect("deployments/filter", api)
        form = deployment["parameter_openapi_schema"]["properties"]
        assert all(field["description"] for field in form.values())
        assert "tokenize, clean" in form["until"]["description"]
        assert "mine version 1 is the champion" in finished.read("log")
        assert statuses(finished)["mine #2"] == "FINISHED"
        assert "vocab:train: running (forced)" in finished.read("log")
        prefect(f"flow_runs/{start_endless(api)}/set_state", api, state={"type": "CANCELLING"})
        wait_for(lambda: flow_runs(api, "Cancelled"))
        wait_for(
            lambda: statuses(finished)["mine #3"] == statuses(finished)["luong #3"] == "KILLED"
        )
        wait_for(lambda: not flow_runs(api, "Running", subflows=True))  # nor is its subflow

    with serving(finished, "--every", "10s") as (process, api):
        killed = start_endless(api)
        wait_for(lambda: len(flow_runs(api, "Late")) >= 3)
        running = flow_runs(api, "Running", subflows=True)
        assert [run["name"] for run in running] == ["mine #4", "mine/luong #4"]
        process.kill()
    wait_for(lambda: not processes_of(finished), 120)

    restarted = datetime.now(UTC)
    with serving(finished, "--cron", "0 0 1 1 *") as (_, api):
        wait_for(lambda: not any(flow_runs(api, x, True) for x in ("Late", "Pending", "Running")))
        began = [datetime.fromisoformat(run["start_time"]) for run in flow_runs(api, "Completed")]
        assert sum(moment > restarted for moment in began) == 1
        assert len(flow_runs(api, "Skipped")) >= 2
        assert killed in [run["id"] for run in flow_runs(api, "Crashed")]
    assert "RUNNING" not in statuses(finished).values()


def test_a_restart_does_not_move_the_ticks():
    from s2s.flows.deployments import schedule_of

    assert schedule_of(None, timedelta(7), "UTC").anchor_date == datetime(2024, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--every", "3s"], "from 10s to 366d"),
        (["--every", "often"], "such as 15m"),
        (["--cron", "daily at two"], "such as '0 2 * * *'"),
        (["--cron", "0 2 30 2 *"], "such as '0 2 * * *'"),
        (["--ray", "nonsense"], "is no Ray address"),
        (["--timezone", "Europe/Pariss"], "Did you mean `Europe/Paris`?"),
        (["--set", "train.epohcs=2"], "Did you mean `epochs`?"),
    ],
)
def test_a_faulty_schedule_is_refused(finished, options, message):
    assert message in finished.refusal("schedule", finished.recipe, *options)

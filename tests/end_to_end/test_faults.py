import io
import json
import re
import resource
import signal
from contextlib import ExitStack, redirect_stderr
from urllib.parse import quote

import httpx
import pandas as pd
import pytest

import s2s
from s2s.flows.cli import main
from s2s.flows.runtime.servers import processes as servers
from s2s.tasks.engine.progress import Reporter
from s2s.tasks.engine.workspace import Workspace
from tests.end_to_end.closed import (
    assert_closed,
    assert_password_is_kept_nowhere_else,
    assert_sockets_closed,
)
from tests.end_to_end.processes import processes_of, start, wait_for
from tests.end_to_end.views import flow_states, mlflow_of, password, prefect, runs_by_name, statuses
from tests.project import stages

LONGER = ["--set", "train.epochs=12", "--set", "train.seed=2", "--set", "train.patience=null"]
STOPPED_IN_TRAINING = [
    ("mine #2", "CRASHED"),
    ("mine #2", "COMPLETED"),
    ("mine/luong #2", "CRASHED"),
]


def stop_in_training(project, number):
    with start(project, "run", project.recipe, *LONGER) as process:
        assert any("epoch 3:" in line for line in process.stderr)
        process.send_signal(number)
        return process.wait(), process.stderr.read()


def test_unequal_files_are_refused_before_any_training(finished):
    finished.edit("train.en.gz", "one", "two")
    finished.write("test.fr", finished.read("test.fr") + "de trop\n")
    with start(finished, "run", finished.recipe, embedded=True) as process:
        output, log = process.communicate()
    assert (process.returncode, output) == (2, "")
    assert re.fullmatch(
        r"s2s: .*test.en has 10 lines but .*test.fr has 11\. .*", log.splitlines()[-1]
    )
    allowed = "Networks train on", "starting", "ingest:"
    assert all(line.startswith(allowed) for line in log.splitlines()[:-1])
    assert statuses(finished)["mine #2"] == "FAILED"


def test_an_error_in_training_fails_both_runs(finished):
    diverging = ["--set", "train={optimizer: sgd, rate: 1e30, clip_norm: null}"]
    status, _, log = finished.s2s("run", finished.recipe, *diverging)
    assert status == 1
    assert log.splitlines()[-1].startswith("s2s: train:luong failed: training diverged")
    assert statuses(finished)["mine #2"] == statuses(finished)["luong #2"] == "FAILED"
    assert "diverged" in runs_by_name(finished)["luong #2"].data.tags["s2s.error"]


@pytest.mark.parametrize(
    "number",
    [pytest.param(signal.SIGTERM, marks=pytest.mark.long), signal.SIGINT],
    ids=["sigterm", "ctrl-c"],
)
def test_a_signal_ends_both_runs_as_killed(finished, number):
    status, log = stop_in_training(finished, number)
    assert status == 128 + number
    assert "Traceback" not in log
    assert statuses(finished)["mine #2"] == statuses(finished)["luong #2"] == "KILLED"
    assert flow_states(runs_by_name(finished)["mine #2"].data.tags) == STOPPED_IN_TRAINING


def test_after_kill_9_the_same_command_ends_with_the_same_weights(finished):
    assert stop_in_training(finished, signal.SIGKILL)[0] == -signal.SIGKILL
    assert statuses(finished)["luong #2"] == "RUNNING"
    _, output, log = finished.s2s("run", finished.recipe, *LONGER, "--json")
    assert 50 <= int(re.search(r"resuming at step (\d+)", log)[1]) < 300
    assert statuses(finished)["mine #2"] == statuses(finished)["luong #2"] == "KILLED"
    assert flow_states(runs_by_name(finished)["mine #2"].data.tags) == STOPPED_IN_TRAINING

    resumed, undisturbed = json.loads(output), finished.json("run", *LONGER, "--force", "train")
    assert list(stages(undisturbed, "ran")) == ["train:luong"]
    assert undisturbed["models"] == resumed["models"]  # their names are digests of the content


def test_a_prefect_server_that_is_down_is_named(finished, monkeypatch):
    monkeypatch.setenv("PREFECT_API_URL", f"http://{servers.HOST}:{servers.free_port()}/api")
    with start(finished, "run", finished.recipe, "--force", "score") as process:
        log = process.communicate()[1]
    assert process.returncode == 1
    assert re.fullmatch(r"s2s: The Prefect server at PREFECT_API_URL does not answer.*\n", log)


def test_a_wrong_prefect_password_is_named(finished):
    wrong = {"PREFECT_API_AUTH_STRING": "wrong"}
    with start(finished, "run", finished.recipe, "--force", "score", variables=wrong) as process:
        log = process.communicate()[1]
    assert process.returncode == 1
    assert re.fullmatch(r"s2s: .* refuses this user .* PREFECT_API_AUTH_STRING .*\n", log)


def test_an_embedded_run_shows_in_two_closed_pages_that_end_with_their_command(finished):
    theirs = finished.folder / "theirs.db"
    for_their_server = {
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{quote(str(theirs))}",
        "PREFECT_SERVER_API_BASE_PATH": "/theirs",
    }
    own = {"embedded": True, "variables": for_their_server}
    with start(finished, "run", finished.recipe, "--force", "score", **own) as process:
        log = process.communicate()[1]
    assert process.returncode == 0
    assert all(re.match(r"starting Prefect$|[a-z]+:\S+: ", line) for line in log.splitlines())

    ports = [servers.free_port(), servers.free_port()]
    options = ["--mlflow-port", str(ports[0]), "--prefect-port", str(ports[1])]
    with start(finished, "ui", *options, **own) as process:
        try:
            mlflow, page = (process.stdout.readline().split()[1] for _ in ports)
            assert mlflow.endswith("/#/experiments/1/runs?workflowType=machine_learning")
            assert process.stdout.readline() == f"Password in {finished.workspace}/s2s-password\n"
            secret, run_id = password(finished), finished.json("run")["system_runs"]["luong"]
            file = f"get-artifact?run_id={run_id}&path=outputs/news/beam1/outputs.txt"
            file = f"{mlflow.partition('#')[0]}{file}"
            assert len(httpx.get(file, auth=("me", secret), timeout=60).text.splitlines()) == 10
            assert "<html" in httpx.get(page, timeout=60).text
            tasks = prefect("task_runs/filter", (f"{page}/api", secret))
            assert [task["state_type"] for task in tasks] == ["COMPLETED"] * (24 + 3)  # 3 subflows

            as_me = {"auth": ("me", secret), "timeout": 60}
            assert "mlflow.workflowType" in httpx.get(mlflow, **as_me).text
            (link,) = prefect(
                "artifacts/filter",
                (f"{page}/api", secret),
                artifacts={"type": {"any_": ["markdown"]}, "key": {"exists_": False}},
            )
            moved = httpx.get(page + re.search(r"\((.*)\)", link["data"])[1], timeout=60)
            assert moved.headers["location"] == mlflow.partition("#")[0]
            note = runs_by_name(finished)["mine #2"].data.tags["mlflow.note.content"]
            moved = httpx.get(mlflow.partition("/#")[0] + re.search(r"\((.*)\)", note)[1], **as_me)
            assert moved.headers["location"] == f"{page}/v2/runs/flow-run/{link['flow_run_id']}"

            assert_closed("GET", file, f"me:{secret}")
            assert_closed("POST", f"{page}/api/flows/filter", secret)
            assert_sockets_closed(f"ws://{servers.HOST}:{ports[1]}/api/events/in", secret)
            assert not any(secret in "".join(x.cmdline()) for x in processes_of(finished))
            assert_password_is_kept_nowhere_else(finished)
            assert not theirs.exists()

            (finished.workspace / "s2s-password").unlink()
            with start(finished, "run", finished.recipe, "--force", "score", **own) as joiner:
                assert "s2s-password has changed since" in joiner.communicate()[1]
        finally:
            process.kill()
    wait_for(lambda: not any(map(servers.is_listening, ports)))


def test_one_systems_failure_names_its_cause_and_does_not_stop_the_others(finished):
    small = "model: cho, embedding: 8, maxout: 8"
    finished.edit(
        "mine.yaml",
        "systems:\n",
        f"""systems:
  huge: {{{small}, hidden: 10000000}}
  wild: {{{small}, hidden: 8, train: {{optimizer: sgd, rate: 1e30, clip_norm: null}}}}
  both: {{model: ensemble, members: [wild, luong]}}
  copy: {{model: copy}}
""",
    )
    status, output, log = finished.s2s("run", finished.recipe)
    assert (status, output) == (1, "")
    assert re.fullmatch(
        "s2s: train:huge failed: out of memory.* train:wild failed: training diverged.*",
        log.splitlines()[-1],
    )
    ended = {name: x for name, x in statuses(finished).items() if name.endswith("#2")}
    assert {name for name, x in ended.items() if x == "FINISHED"} == {"luong #2", "copy #2"}
    assert set(ended.values()) == {"FINISHED", "FAILED"}
    assert "train:wild failed" in runs_by_name(finished)["both #2"].data.tags["s2s.error"]
    assert (finished.workspace / "models" / "mine" / "copy").is_dir()
    shown = flow_states(runs_by_name(finished)["mine #2"].data.tags)
    assert [name for name, state in shown if state == "FAILED"] == [
        "mine #2",
        "mine/huge #2",
        "mine/wild #2",
    ]
    assert shown.count(("mine/copy #2", "COMPLETED")) == 2

    page = finished.workspace / "reports" / "mine" / "report.html"
    assert f"Report: {page}" in log.splitlines()
    for text in (log, page.read_text()):
        assert "This report lacks huge, because train:huge failed: out of memory" in text
        assert "This report lacks wild, both, because train:wild failed: training diverged" in text
        assert "Report built by run #2 on" in text
    scores = pd.read_parquet(page.with_name("tables") / "scores.parquet")
    assert set(scores.system) == {"luong", "copy"}
    assert "report:mine" in stages(finished.json("plan"), "pending")
    # The first run's report is whole again, and still says which run built it.
    without = [f"--set=systems.{name}=null" for name in ("huge", "wild", "both", "copy")]
    assert "Report built by run #1 on" in finished.s2s("run", finished.recipe, *without)[1]
    assert "lacks" not in page.read_text()


def during_training(monkeypatch, act):
    say = Reporter.say

    def acting(self, message):
        say(self, message)
        if message.startswith("epoch 1:"):
            act()

    monkeypatch.setattr(Reporter, "say", acting)


def assert_recovers_without_building(project):
    result = project.json("run", "--set", "train.seed=2")
    assert stages(result, "ran") == {}
    assert statuses(project)["mine #2"] == "FAILED"
    assert statuses(project)["mine #3"] == statuses(project)["luong #3"] == "FINISHED"
    curve = result["system_runs"]["luong"], "curves/valid_perplexity"
    assert len(mlflow_of(project).get_metric_history(*curve)) == 3
    return result


def test_a_run_that_is_deleted_in_mlflow_while_it_trains_loses_nothing(finished, monkeypatch):
    def delete():
        mlflow_of(finished).delete_run(runs_by_name(finished)["luong #2"].info.run_id)

    during_training(monkeypatch, delete)
    status, _, log = finished.s2s("run", finished.recipe, "--set", "train.seed=2")
    assert status == 1
    assert log.splitlines()[-1].startswith("s2s: MLflow failed")
    assert_recovers_without_building(finished)


@pytest.mark.long
def test_a_shared_mlflow_that_goes_away_loses_nothing(finished, tmp_path, monkeypatch):
    team, port = Workspace.at(tmp_path / "team"), servers.free_port()
    with ExitStack() as running:
        server = running.enter_context(servers.mlflow_server(team, port, "secret"))
        server.wait_until_up()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", server.url)
        assert "refuses this user. Set MLFLOW_" in finished.s2s("run", finished.recipe)[2]
        monkeypatch.setenv("MLFLOW_TRACKING_USERNAME", "me")
        monkeypatch.setenv("MLFLOW_TRACKING_PASSWORD", "secret")
        during_training(monkeypatch, running.close)
        status, _, log = finished.s2s("run", finished.recipe, "--set", "train.seed=2")
    assert status == 1
    assert "MLFLOW_TRACKING_URI does not answer" in log.splitlines()[-1]

    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    with servers.mlflow_server(team, port, "secret") as server:
        server.wait_until_up()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", server.url)
        result = assert_recovers_without_building(finished)
        assert statuses(finished)["luong #2"] == "FAILED"
        again = finished.s2s("run", finished.recipe, "--set", "train.seed=2")[1]
        assert f"MLflow run {result['run_id']}\n  open {server.url}/#/experiments/" in again
        model = s2s.load_model(f"runs:/{result['system_runs']['luong']}/model")
        sources, local = ["one two three four."], s2s.load_model(result["models"]["luong"])
        assert model.n_best(sources, 2) == local.n_best(sources, 2)
        mlflow_of(finished).delete_run(result["run_id"])
        assert finished.json("run", "--set", "train.seed=2")["run_id"] != result["run_id"]


@pytest.mark.long
def test_two_runs_at_once_build_each_stage_once(finished):
    pair = [start(finished, "run", finished.recipe, *LONGER, "--json") for _ in range(2)]
    results = [json.loads(process.communicate()[0]) for process in pair]
    first, second = (stages(result, "ran").keys() for result in results)
    assert "train:luong" in first | second
    assert not first & second
    assert results[0]["scores"] == results[1]["scores"]
    assert set(statuses(finished).values()) == {"FINISHED"}


def test_after_a_full_disk_the_same_command_goes_on(finished, monkeypatch):
    """From the first checkpoint on, no file can grow."""
    arguments, limits = ["--set", "train.seed=2"], resource.getrlimit(resource.RLIMIT_FSIZE)
    with monkeypatch.context() as patch, finished.capture.disabled():
        during_training(patch, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1])))
        try:
            with redirect_stderr(io.StringIO()) as log:
                status = main(
                    ["run", str(finished.recipe), *arguments, f"--workspace={finished.workspace}"]
                )
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 1
    assert "Traceback" not in log.getvalue()
    assert "Free some space" in log.getvalue().splitlines()[-1]
    resumed = finished.json("run", *arguments)
    assert "RUNNING" not in statuses(finished).values()
    assert resumed["models"] == finished.json("run", *arguments, "--force", "train")["models"]


def test_a_database_whose_creation_was_cut_short_is_made_again(finished):
    (finished.workspace / "mlflow" / "mlflow.db").write_bytes(b"half made")
    (finished.workspace / "mlflow" / "mlflow.unfinished").touch()
    assert stages(finished.json("run"), "ran") == {}
    assert set(statuses(finished).values()) == {"FINISHED"}

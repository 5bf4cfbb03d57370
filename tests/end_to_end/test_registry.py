import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

import s2s
from s2s.flows.runtime.servers import processes as servers
from s2s.tasks.engine.mlflow.destination import Destination
from s2s.tasks.engine.mlflow.registry import mlflow  # from there, so that telemetry is off
from s2s.tasks.engine.workspace import Workspace
from tests.end_to_end.processes import wait_for
from tests.end_to_end.views import mlflow_of, prefect
from tests.project import stages

SOURCES = ["one two three four ten.", ""]


def answer_over_http(project, model, body):
    port, programs = servers.free_port(), Path(sys.executable).parent
    command = [programs / "mlflow", "models", "serve", "-m", model, "--env-manager", "local"]
    environment = os.environ | {
        "MLFLOW_TRACKING_URI": Destination.of(Workspace.at(project.workspace)).uri,
        "PATH": f"{programs}:{os.environ['PATH']}",
    }

    def ask():
        assert server.poll() is None
        with suppress(httpx.TransportError):
            return httpx.post(f"http://{servers.HOST}:{port}/invocations", json=body, timeout=60)

    command += ["--port", str(port)]
    with subprocess.Popen(command, env=environment, start_new_session=True) as server:
        try:
            return wait_for(ask).json()
        finally:
            os.killpg(server.pid, signal.SIGKILL)  # with the workers that MLflow has started


def test_only_a_better_model_becomes_the_champion(finished):
    def run(*settings):
        options = [x for setting in ("register=mine", *settings) for x in ("--set", setting)]
        result = finished.json("run", *options)
        assert str(mlflow_of(finished).get_model_version_by_alias("mine", "champion").version) == (
            str(result["registered"]["version"]) if result["registered"]["is_champion"] else "2"
        )
        return result, (result["registered"]["version"], result["registered"]["is_champion"])

    assert run("train.steps=2")[1] == (1, True)
    good, outcome = run()
    assert (outcome, stages(good, "ran")) == ((2, True), {})
    assert run()[0]["run_id"] == good["run_id"]
    registered = finished.workspace / "mlflow/artifacts" / good["system_runs"]["luong"]
    assert (registered / "artifacts/model/weights.safetensors").stat().st_nlink == 1
    refused, outcome = run("train.steps=3")
    assert outcome == (3, False)
    logs = {"flow_run_id": {"any_": [refused["tags"]["s2s.prefect_flow_run"]]}}
    told = refused["registered"]["outcome"]
    wait_for(lambda: told in [x["message"] for x in prefect("logs/filter", logs=logs)])
    assert run("train.steps=2")[1] == (1, False)  # the run that it repeats had the champion

    # Bad data, whose validation set favours the model that it trains.
    for name in ("train.fr", "valid.fr"):
        finished.write(name, "Erreur du serveur , désolé.\n" * finished.read(name).count("\n"))
    spoilt, outcome = run()
    assert outcome == (4, False)
    assert "but its bleu on the validation set of version 1" in spoilt["registered"]["outcome"]

    champion = "models:/mine@champion"
    assert finished.s2s("gc", "--keep", 1)[0] == 0
    expected = s2s.load_model(good["models"]["luong"]).generate(SOURCES, beam=2)
    assert expected[0].startswith("un deux")
    loaded = s2s.load_model(champion, workspace=finished.workspace)
    assert loaded.generate(SOURCES, beam=2) == expected
    asked = {"inputs": SOURCES, "params": {"beam": 2}}
    assert answer_over_http(finished, finished.workspace / "champions/mine", asked) == {
        "predictions": expected
    }
    assert not [*finished.workspace.glob("champions/*.before-*")]
    continued = finished.json("plan", "--set", f"train.init_from={champion}")
    assert "vocab:saved" in stages(continued, "stale")
    assert "models:/NAME@champion" in finished.refusal("generate", "models:/mine@nobody")


def test_runs_are_compared_on_the_rows_that_both_have(finished):
    for name in ("test.en", "test.fr"):
        finished.write(name, "".join(finished.read(name).splitlines(keepends=True)[:1:-1]))
    newest = finished.workspace / "models/mine/luong"
    assert mlflow.pyfunc.load_model(str(newest)).predict(SOURCES) == s2s.load_model(
        newest
    ).generate(SOURCES)
    worse = finished.json("run", "--set", "train.steps=2")
    shown = [x.path for x in mlflow_of(finished).list_artifacts(worse["run_id"], "report")]
    assert "report/report.html" in shown
    this_run = {"flow_run_id": {"any_": [worse["tags"]["s2s.prefect_flow_run"]]}}
    assert "Beam against greedy" in str(prefect("artifacts/filter", artifacts=this_run))

    found = json.loads(finished.s2s("compare", "mine#1", worse["run_id"], "--json")[1])
    on_valid = [x for x in found["comparisons"] if x["test_set"] == "valid"]
    assert {x["verdict"] for x in on_valid} == {"A is better"}
    assert {x["test_set"]: x["rows"] for x in found["comparisons"]} == {"valid": 12, "news": 8}
    assert [x["value_b"] for x in found["comparisons"]] == pytest.approx(
        [x["value"] for x in worse["scores"]]
    )
    assert "undecided" in finished.s2s("compare", "mine", worse["system_runs"]["luong"])[1]
    assert "no run `mine#9`" in finished.refusal("compare", "mine#9", "mine")

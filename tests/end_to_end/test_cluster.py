"""Two Ray nodes on loopback. One declares GPUs that it need not have."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from s2s.flows import servers
from tests.end_to_end.processes import start, wait_for
from tests.end_to_end.views import mlflow_of, prefect
from tests.project import Project

pytestmark = pytest.mark.long


@pytest.fixture
def add_node(monkeypatch):
    pytest.importorskip("prefect_ray")
    with ExitStack() as running:
        home = Path(running.enter_context(tempfile.TemporaryDirectory()))  # short, for sockets
        # Without these, Ray asks cloud metadata addresses, reports, and leaves loopback.
        (home / "ray_bootstrap_config.yaml").write_text("{}")
        for name, value in {
            "HOME": str(home),
            "RAY_TMPDIR": str(home),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "off",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "OMP_NUM_THREADS": "1",
        }.items():
            monkeypatch.setenv(name, value)

        def add(*options):
            command = [Path(sys.executable).with_name("ray"), "start", "--block", *options]
            command += ["--node-ip-address", servers.HOST, "--object-store-memory", "200000000"]
            log = home / f"{len([*home.glob('*.log')])}.log"
            running.enter_context(
                subprocess.Popen(
                    [sys.executable, "-m", "s2s.flows.lifeline", "", *command],
                    stdin=subprocess.PIPE,
                    stdout=running.enter_context(log.open("w")),
                    stderr=subprocess.STDOUT,
                    env=os.environ | {"PYTHONUNBUFFERED": "1"},
                    start_new_session=True,
                )
            )
            wait_for(lambda: "Ray runtime started" in log.read_text())

        yield add


def test_a_cluster_gives_the_same_scores_also_when_a_worker_is_killed(tmp_path, add_node):
    project, port = Project(tmp_path), servers.free_port()
    ray = "--ray", f"{servers.HOST}:{port}"

    def run(*options):
        return start(project, "run", "demo", "--json", "--set", "train.epochs=3", *options)

    with run(*ray) as process:
        assert "does not answer" in process.communicate()[1]
    add_node("--head", "--port", str(port), "--num-cpus", "1", "--include-dashboard", "false")
    with run(*ray) as process:
        assert "needs a node with 1 GPU" in process.communicate()[1]
    add_node("--address", ray[1], "--num-cpus", "2", "--num-gpus", "2")

    with run(*ray) as process:
        log = ""
        for line in process.stderr:
            log += line
            if line.startswith("train:luong: epoch 2:") and "resuming" not in log:
                os.kill(int(re.search(r"train:luong: on .* process (\d+)", log)[1]), signal.SIGKILL)
        assert process.wait() == 0, log
        spread = json.loads(process.stdout.read())
    assert "train:luong: resuming" in log
    assert log.index("train:rnnsearch: running") < log.index("train:luong: done")
    curve = spread["system_runs"]["luong"], "curves/valid_perplexity"
    assert len(mlflow_of(project).get_metric_history(*curve)) == 3
    this_run = {"id": {"any_": [spread["tags"]["s2s.prefect_flow_run"]]}}
    tasks = {x["name"]: x for x in prefect("task_runs/filter", flow_runs=this_run)}
    assert {task["state_type"] for task in tasks.values()} == {"COMPLETED"}
    assert len(tasks["train:luong"]["task_inputs"]["inputs"]) == 3
    assert tasks["train:luong"]["id"] in str(tasks["package:luong"]["task_inputs"])

    with run("--workspace", "alone") as process:
        alone = json.loads(process.communicate()[0])
    assert spread["scores"] == alone["scores"]
    assert [Path(x["path"]).name for x in spread["stages"]] == [
        Path(x["path"]).name for x in alone["stages"]
    ]

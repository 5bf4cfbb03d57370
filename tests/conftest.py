"""Shared by every test, so it imports only pytest: the model tests must run on torch alone."""

import gc
import os
from pathlib import Path

import pytest

# With torch, Prefect and MLflow loaded, the usual pace of collection takes a tenth of the time.
gc.set_threshold(50_000)

# A developer's own servers and workspace must never receive test runs.
for name in list(os.environ):
    if name.startswith(("PREFECT_", "MLFLOW_")) or name == "S2S_WORKSPACE":
        del os.environ[name]

# Systems take turns, unless a test asks otherwise: a worker takes longer to start than they do.
os.environ["S2S_JOBS"] = "1"

# No test may reach the hub. Those that need real weights start a process without this.
os.environ["HF_HUB_OFFLINE"] = "1"


@pytest.fixture(scope="session")
def real_data():
    """Finds a file under S2S_DATA, and skips the test without it."""

    def find(relative):
        folder = os.environ.get("S2S_DATA")
        if not folder or not (Path(folder) / relative).exists():
            pytest.skip(f"needs {relative} under S2S_DATA")
        return Path(folder).resolve() / relative

    return find


@pytest.fixture
def project(tmp_path, capsys):
    from tests.project import Project

    return Project(tmp_path / "project", capsys).create()


@pytest.fixture(scope="session")
def prefect_api(tmp_path_factory):
    """A real server for this worker. Nothing may import Prefect before it has started."""
    from s2s.flows.runtime.servers import processes as servers
    from s2s.flows.runtime.servers.password import new_password
    from s2s.tasks.engine.workspace import Workspace

    workspace, port = Workspace.at(tmp_path_factory.mktemp("prefect")), servers.free_port()
    with servers.prefect_server(workspace, port, password := new_password()) as server:
        os.environ.update(servers.prefect_environment(workspace, port, password))
        os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "CRITICAL"
        from s2s.flows.runtime.prefect_internals import flush_logs

        server.wait_until_up()
        yield os.environ["PREFECT_API_URL"]
        flush_logs()

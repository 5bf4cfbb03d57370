import os
import socket
import sqlite3
import sys
import threading
from base64 import b64encode
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from s2s.errors import InputError, S2SError
from s2s.flows.runtime.servers import processes as servers
from s2s.flows.runtime.servers.password import password_file, password_of, show_password
from s2s.tasks.engine.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    (made := Workspace.at(tmp_path / "workspace")).create()
    return made


def test_a_password_lasts_until_it_is_damaged_or_others_could_read_it(workspace, capsys):
    first, path = password_of(workspace), password_file(workspace)
    assert password_of(workspace) == first
    path.chmod(0o644)
    assert password_of(workspace) != first
    assert "Other users could read" in capsys.readouterr().err
    path.write_text("")
    assert len(password_of(workspace)) == 32
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_new_workspace_is_closed_to_others_and_a_users_folder_keeps_its_mode(workspace, tmp_path):
    assert workspace.root.stat().st_mode & 0o777 == 0o700
    (mine := tmp_path / "mine").mkdir()
    mine.chmod(0o755)
    Workspace.at(mine).create()
    assert mine.stat().st_mode & 0o777 == 0o755
    names = "store", "models", "champions", "reports", "mlflow", "prefect"
    assert {(mine / name).stat().st_mode & 0o777 for name in names} == {0o700}


@pytest.mark.parametrize("is_terminal", [True, False])
def test_only_a_terminal_is_shown_the_password(workspace, capsys, monkeypatch, is_terminal):
    secret = password_of(workspace)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    show_password(workspace)
    assert (secret in capsys.readouterr().out) == is_terminal


@pytest.mark.parametrize("uri", ["databricks", "databricks://profile"])
def test_an_mlflow_that_s2s_cannot_log_to_is_refused(project, monkeypatch, uri):
    Workspace.at(project.workspace).create()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    monkeypatch.setattr(
        "s2s.flows.runtime.servers.processes.mlflow_server", None
    )  # nothing may call Databricks
    assert "cannot log to `databricks`, which MLFLOW_TRACKING_URI" in project.refusal("ui")


def test_a_usual_port_that_is_taken_gives_way_and_a_chosen_one_is_refused():
    with socket.create_server((servers.HOST, 0)) as other:
        taken = other.getsockname()[1]
        assert servers.free_port(servers.page_port(None, taken)) != taken
        for chosen in (taken, 70_000):
            with pytest.raises(InputError, match=f"Port {chosen} cannot be used"):
                servers.free_port(servers.page_port(chosen, 0))
    assert servers.page_port(None, taken) == taken


@pytest.mark.slow
def test_a_server_that_cannot_start_is_reported_with_its_log(workspace):
    servers.prefect_database(workspace).mkdir(parents=True)
    with servers.prefect_server(workspace, port := servers.free_port(), "secret") as server:
        with pytest.raises(S2SError, match=r"did not start.*server\.log says why"):
            server.wait_until_up()
        assert "unable to open database file" in server.log.read_text()
    assert not servers.is_listening(port)


def test_a_subflow_waits_for_the_database_and_is_not_sent_away(prefect_api):
    """A refusal would cost the client two seconds of sleep."""
    password = b64encode(os.environ["PREFECT_API_AUTH_STRING"].encode()).decode()
    headers = {"Authorization": f"Basic {password}"}
    database = Path(os.environ["PREFECT_HOME"], "prefect.db")
    with httpx.Client(base_url=prefect_api, headers=headers, timeout=60) as client:
        flow = client.post("/flows/", json={"name": "waiting"}).json()["id"]
        run = client.post("/flow_runs/", json={"flow_id": flow}).json()["id"]
        task = {"flow_run_id": run, "task_key": "subflow", "dynamic_key": "0"}
        with closing(sqlite3.connect(database, timeout=60, check_same_thread=False)) as other:
            other.execute("begin immediate")
            (writer := threading.Timer(1, other.commit)).start()
            answer = client.post("/task_runs/", json=task)
            writer.join()
    assert answer.status_code == 201

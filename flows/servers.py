"""Starts a workspace's Prefect and MLflow servers. They end when their users do."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from s2s.errors import InputError, S2SError
from s2s.tasks.engine import telemetry
from s2s.tasks.engine.destination import Destination
from s2s.tasks.engine.locks import SharedLock
from s2s.tasks.engine.workspace import Workspace

HOST = "127.0.0.1"
MLFLOW_PORT, PREFECT_PORT = 5000, 4200
LOG = "server.log"
_START_SECONDS = 300


@dataclass(frozen=True)
class Server:
    name: str
    port: int
    health: str
    log: Path
    process: "subprocess.Popen[bytes]"

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"

    def wait_until_up(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not self._answers():
            if self.process.poll() is not None:
                raise S2SError(f"The {self.name} server stopped. {self.log} says why.")
            if time.monotonic() > deadline:
                raise S2SError(f"The {self.name} server did not start in time. See {self.log}.")
            time.sleep(0.1)

    def _answers(self) -> bool:
        connection = HTTPConnection(HOST, self.port, timeout=5)
        try:
            connection.request("GET", self.health)
            return connection.getresponse().status == 200
        except (OSError, HTTPException):
            return False
        finally:
            connection.close()


def free_port(wanted: int = 0) -> int:
    """`wanted` if it is free, or with 0 any port."""
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, wanted))
        except (OSError, OverflowError) as error:
            raise InputError(
                f"Port {wanted} cannot be used ({error}). "
                "Choose another with --mlflow-port or --prefect-port."
            ) from None
        return int(probe.getsockname()[1])


def chosen_port(chosen: int | None, usual: int) -> Callable[[], int]:
    """Asked only if a server must start. A usual port that is taken gives way to any."""

    def port() -> int:
        try:
            return free_port(usual if chosen is None else chosen)
        except InputError:
            if chosen is not None:
                raise
            return free_port()

    return port


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def prefect_environment(workspace: Workspace, port: int) -> dict[str, str]:
    """What both the server and its clients need. The server's page calls the API by this URL."""
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    return {
        "PREFECT_HOME": str(workspace.prefect),
        "PREFECT_API_URL": f"http://{HOST}:{port}/api",
        # Or the client would send its calls to the user's HTTP proxy.
        "no_proxy": direct if direct == "*" else ",".join(filter(None, [direct, HOST])),
    }


@contextmanager
def prefect_server(
    workspace: Workspace,
    port: int,
    users: SharedLock | None = None,
    inherited: SharedLock | None = None,
) -> Iterator[Server]:
    """With `users` it has its page and its scheduler, and lasts while any process shares that."""
    with_page = users is not None
    settings = prefect_environment(workspace, port) | {
        "PREFECT_SERVER_UI_ENABLED": str(with_page),
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(workspace.prefect / "page"),
        # Prefect's default would let any web page that the user has open call the API.
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": f"http://{HOST}:{port},http://localhost:{port}",
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
        "PREFECT__SERVER_FINAL": "1",
    }
    if not with_page:
        settings["PREFECT__SERVER_EPHEMERAL"] = "1"  # only the services that record a run
    command = ["uvicorn", "--factory", "prefect.server.api.server:create_app"]
    command += ["--log-level", "warning"]
    with _serving(
        "Prefect", workspace.prefect, command, port, "/api/health", settings, users, inherited
    ) as server:
        yield server


@contextmanager
def mlflow_server(workspace: Workspace, port: int) -> Iterator[Server]:
    destination = Destination.of(workspace)
    command = ["mlflow", "server", "--backend-store-uri", destination.uri, "--workers", "1"]
    command += ["--default-artifact-root", destination.artifacts.as_uri(), "--no-serve-artifacts"]
    settings = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}  # or it starts 16 processes
    with _serving("MLflow", workspace.mlflow, command, port, "/health", settings) as server:
        yield server


@contextmanager
def _serving(
    name: str,
    home: Path,
    module: Sequence[str],
    port: int,
    health: str,
    settings: Mapping[str, str],
    users: SharedLock | None = None,
    inherited: SharedLock | None = None,
) -> Iterator[Server]:
    telemetry.switch_off()
    home.mkdir(parents=True, exist_ok=True)
    log = home / LOG
    command = [sys.executable, "-m", *module, "--host", HOST, "--port", str(port)]
    with log.open("ab") as output:
        process = subprocess.Popen(
            [
                sys.executable,
                "-m",
                "s2s.flows.lifeline",
                str(users.path if users else ""),
                *command,
            ],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            cwd=home,
            env={**os.environ, **settings},
            start_new_session=True,
            pass_fds=[inherited.descriptor] if inherited else [],
        )
    try:
        yield Server(name, port, health, log, process)
    finally:
        is_last = users is None or users.own(wait=False)
        if users:
            users.release()
        assert process.stdin is not None
        process.stdin.close()
        if is_last:
            process.wait()


def ray_head(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 65536) or "/" in host:
        raise InputError(
            f"`{address}` is no Ray address. Give the head's HOST:PORT, and run s2s on one of the "
            "cluster's nodes."
        )
    return host, int(port)

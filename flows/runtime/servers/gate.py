"""Runs Prefect's or MLflow's server behind a check of each request's host, origin and password.

Every private call into either server is here. The arguments are the server's name, the descriptor
of a listening socket, and perhaps the lock file that the users of a server with a page share.
"""

import fcntl
import hmac
import os
import re
import signal
import socket
import sys
import threading
import time
from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import uvicorn
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from s2s.flows.runtime.servers.addresses import TO_MLFLOW, TO_PREFECT, listening_port
from s2s.flows.runtime.servers.password import VARIABLE
from s2s.tasks.engine.memory import lasting_objects

# Any port, since an SSH tunnel may end at another.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]+)?")
_GRACE_SECONDS = 10


@dataclass(frozen=True)
class Gate:
    app: ASGIApp
    password: str | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self.app
        if scope["type"] != "lifespan" and (refusal := self._refusal(Headers(scope=scope))):
            answer = refusal if scope["type"] == "http" else WebSocketClose()
        elif scope["type"] == "http":
            answer = _to_other_page(scope) or answer
        await answer(scope, receive, send)

    def _refusal(self, headers: Headers) -> Response | None:
        host = headers.get("host", "")
        if not _OWN_HOST.fullmatch(host):
            return PlainTextResponse("Open this server as 127.0.0.1 or localhost.", 403)
        if headers.get("origin") not in (None, f"http://{host}"):
            return PlainTextResponse("Only this server's own page may call it.", 403)
        if self.password and not hmac.compare_digest(_password(headers), self.password.encode()):
            text = "Give any user name, and the password that `s2s ui` shows."
            return PlainTextResponse(text, 401, {"WWW-Authenticate": 'Basic realm="s2s"'})
        return None


def _to_other_page(scope: Scope) -> Response | None:
    """Follows a link from one of the workspace's pages to the other."""
    for start, folder in {TO_MLFLOW: "mlflow", TO_PREFECT: "prefect"}.items():
        if scope["path"].startswith(f"{start}/"):
            if not (port := listening_port(Path("..", folder))):  # a server runs in its own folder
                return PlainTextResponse("Start `s2s ui` for this workspace, and reload.", 503)
            host = re.sub(":[0-9]+$", "", Headers(scope=scope)["host"])
            path = quote(scope["path"].removeprefix(start))
            return RedirectResponse(f"http://{host}:{port}{path}")
    return None


def _password(headers: Headers) -> bytes:
    try:
        return b64decode(headers.get("authorization", "").removeprefix("Basic ")).partition(b":")[2]
    except ValueError:
        return b""


def _prefect(password: str, has_page: bool) -> Gate:
    os.environ["PREFECT_SERVER_API_AUTH_STRING"] = password

    from prefect.server.api.server import create_app
    from prefect.server.database.configurations import AioSqliteConfiguration as SQLite

    # SQLite fails a transaction that reads and then writes if another has written between, and the
    # client sleeps for two seconds before it asks again. One that locks at once waits its turn.
    begin: Any = SQLite.begin_transaction

    def begin_locked(self: SQLite, session: object, with_for_update: bool = False) -> Any:
        return begin(self, session, with_for_update=True)

    if not has_page:  # the page's server also runs long transactions for its services
        SQLite.begin_transaction = begin_locked  # type: ignore[method-assign]

    # An ephemeral server runs only the services that record a run. Prefect checks the password.
    return Gate(create_app(ephemeral=not has_page, final=True), None)


def _mlflow(password: str) -> Gate:
    """MLflow's own passwords need an extra, and a second database of users and their rights."""
    # As `mlflow server`, which has no place for a gate, passes them to its workers.
    os.environ["_MLFLOW_SERVER_FILE_STORE"] = os.environ["MLFLOW_BACKEND_STORE_URI"]
    os.environ["_MLFLOW_SERVER_ARTIFACT_ROOT"] = os.environ["MLFLOW_DEFAULT_ARTIFACT_ROOT"]

    from mlflow.server import app as pages
    from mlflow.server.fastapi_app import app
    from mlflow.server.handlers import initialize_backend_stores

    initialize_backend_stores()  # or the first request would create the database, with no lock
    if (index := Path(pages.static_folder or "", "index.html")).exists():
        script = Path(__file__).with_name("mlflow_defaults.js").read_text("utf-8")
        page = index.read_text("utf-8").replace("</head>", f"<script>{{{script}}}</script></head>")
        pages.view_functions["serve"] = lambda: page
    return Gate(app, password)


def _end_with_users(lock_file: str) -> None:
    """Standard input closes when the starter dies, even by kill -9, so no server is orphaned."""
    os.read(0, 1)
    with suppress(OSError):  # there is no lock file, or the workspace is gone
        fcntl.flock(os.open(lock_file, os.O_WRONLY), fcntl.LOCK_EX)
    os.killpg(os.getpid(), signal.SIGTERM)
    time.sleep(_GRACE_SECONDS)
    os.killpg(os.getpid(), signal.SIGKILL)


def main() -> None:
    name, descriptor, lock_file = sys.argv[1:]
    threading.Thread(target=_end_with_users, args=[lock_file], daemon=True).start()
    password = os.environ.pop(VARIABLE)
    with socket.socket(fileno=int(descriptor)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with lasting_objects():
            gate = _prefect(password, bool(lock_file)) if name == "Prefect" else _mlflow(password)
        uvicorn.Server(uvicorn.Config(gate, log_level="warning")).run([listener])


if __name__ == "__main__":
    main()

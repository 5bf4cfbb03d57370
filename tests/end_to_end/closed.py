"""What it takes for a workspace's server to count as closed."""

import json

import httpx
import pytest
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

from tests.end_to_end.views import basic, password


def assert_closed(method, url, credentials):
    def status(headers):
        body = b"{}" if method == "POST" else None  # with no Content-Type, as any page may send it
        return httpx.request(method, url, content=body, headers=headers, timeout=60).status_code

    right, port = basic(credentials), httpx.URL(url).port
    assert status(right) == 200
    assert (
        status(right | {"Host": "localhost:8", "Origin": "http://localhost:8"}) == 200
    )  # a tunnel
    for wrong in ({}, basic(f"{credentials}x"), basic(":"), {"Authorization": "Basic x"}):
        assert status(wrong) == 401
    for origin in ("http://example.org", "null", f"http://127.0.0.1:{port + 1}"):
        assert status(right | {"Origin": origin}) == 403
    for host in (f"example.org:{port}", "localhost.example.org", "10.0.0.1"):
        assert status(right | {"Host": host, "Origin": f"http://{host}"}) == 403
        assert status(right | {"Host": host}) == 403


def assert_sockets_closed(url, secret):
    def answer(token, origin=None):
        with connect(url, subprotocols=["prefect"], origin=origin, open_timeout=60) as socket:
            socket.send(json.dumps({"type": "auth", "token": token}))
            return json.loads(socket.recv(60))["type"]

    assert answer(secret) == "auth_success"
    with pytest.raises(ConnectionClosedError):
        answer("wrong")
    with pytest.raises(InvalidStatus, match="403"):
        answer(secret, "http://example.org")


def assert_password_is_kept_nowhere_else(project):
    secret = password(project).encode()
    files = (x for x in project.folder.rglob("*") if x.is_file())
    (holder,) = (x for x in files if secret in x.read_bytes())
    assert holder.stat().st_mode & 0o777 == 0o600

"""Which Prefect server a command reports to: the user's, the workspace's, or a new one."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from s2s.errors import S2SError
from s2s.flows import servers
from s2s.tasks.engine.databases import created_whole
from s2s.tasks.engine.progress import tell
from s2s.tasks.engine.records import Record
from s2s.tasks.engine.workspace import Workspace


class _Address(Record):
    port: int


@contextmanager
def prefect_api(
    workspace: Workspace,
    page_port: Callable[[], int] | None,
    while_waiting: Callable[[], object] = lambda: None,
) -> Iterator[str]:
    """Sets Prefect's variables, and so must come before its import.

    With `page_port`, a new server has the page and the scheduler. Other commands then join it, and
    it lasts until the last of them ends.
    """
    from httpx import HTTPError

    # Stages report their own progress and failures. Prefect's log still reaches its page.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    with ExitStack() as running:
        if os.environ.get("PREFECT_API_URL"):
            from s2s.flows.prefect_runs import check_server

            check_server()
        else:
            _join_or_start(workspace, page_port, while_waiting, running)
        try:
            yield os.environ["PREFECT_API_URL"]
        except HTTPError as error:
            cause = str(error).partition("\n")[0]
            raise S2SError(
                f"The Prefect server failed ({cause}). "
                "Finished stages are kept. Check it and its disk, and run again."
            ) from None


def prefect_page(api: str) -> str:
    return api.rstrip("/").removesuffix("/api")


def _join_or_start(
    workspace: Workspace,
    page_port: Callable[[], int] | None,
    while_waiting: Callable[[], object],
    running: ExitStack,
) -> None:
    note = workspace.prefect / "server.json"
    # Two servers that migrate one database race. A new one inherits this lock until it answers,
    # in case this process is killed first.
    with workspace.shared_lock("prefect") as starting:
        starting.own()
        users = running.enter_context(workspace.shared_lock("prefect-users"))
        # With no users, the note is stale, or came with a copy of the workspace.
        address = None if users.own(wait=False) else _Address.load(note)
        users.share()
        if address and servers.is_listening(address.port):
            os.environ.update(servers.prefect_environment(workspace, address.port))
            return
        if not page_port:
            users.release()

        tell("starting Prefect")
        port = page_port() if page_port else servers.free_port()
        with created_whole(workspace.prefect / "prefect.db"):
            server = running.enter_context(
                servers.prefect_server(workspace, port, users if page_port else None, starting)
            )
            os.environ.update(servers.prefect_environment(workspace, port))
            if page_port:
                _Address(port=port).save(note)
            while_waiting()
            server.wait_until_up()
        starting.release()

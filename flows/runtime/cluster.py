"""A Ray cluster: its CPUs take the data's shards, and its GPUs each training and decoding."""

import logging
import os
import signal
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import ray
from prefect import State, Task
from prefect.client.schemas.objects import TaskRunResult
from prefect.settings import get_current_settings
from prefect_ray import RayTaskRunner
from prefect_ray.context import remote_options
from ray.exceptions import RayError

from s2s.errors import InputError, S2SError
from s2s.flows.graph.work import Work
from s2s.flows.runtime.build import Build
from s2s.flows.runtime.prefect_internals import flush_events
from s2s.flows.runtime.servers.processes import ray_head
from s2s.tasks.engine.parallel import CLUSTER, Workers
from s2s.tasks.engine.progress import Reporter
from s2s.tasks.engine.relay import Relay
from s2s.tasks.engine.stage import Node
from s2s.tasks.engine.store import Outcome, library_versions

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_AsTask = Callable[[Node, Callable[[], Outcome]], Task[..., Any]]


@contextmanager
def joined(address: str, work: Work) -> Iterator[Callable[..., "RemoteTask"]]:
    """Yields the function that submits a build. Leaving ends the tasks that are still running."""
    try:  # Ray itself would try for minutes
        socket.create_connection(ray_head(address), timeout=5).close()
    except OSError as error:
        raise S2SError(f"Ray at {address} does not answer ({error}). Start it.") from None
    runner: Any = RayTaskRunner(address, {"log_to_driver": False, "logging_level": logging.ERROR})
    on_sigterm = signal.getsignal(signal.SIGTERM)
    with ExitStack() as held:
        try:
            held.enter_context(runner)
        except (OSError, RayError, RuntimeError, ValueError) as error:
            raise S2SError(f"Ray at {address} cannot be joined: {error}") from None
        with suppress(ValueError):  # outside the main thread, where Ray cannot replace it either
            signal.signal(signal.SIGTERM, on_sigterm)  # Ray's own just exits, with status 15
        hosts = [host for host in ray.nodes() if host["Alive"]]
        _check_resources(address, hosts, work)
        cores = int(sum(host["Resources"].get("CPU", 0) for host in hosts))
        held.callback(CLUSTER.reset, CLUSTER.set(Workers(_Pool(), cores)))
        yield partial(RemoteTask, runner)


def _check_resources(address: str, hosts: list[dict[str, Any]], work: Work) -> None:
    """Ray would let a task that no host can run wait for ever."""
    with_cpu = [host["Resources"] for host in hosts if host["Resources"].get("CPU", 0) >= 1]
    if not with_cpu:
        raise InputError(f"No node of Ray at {address} offers a CPU. Add one that does.")
    most = max(resources.get("GPU", 0) for resources in with_cpu)
    for node, forecast in work.forecasts.items():
        if forecast.status != "current" and (wanted := node.stage.gpus(node.settings)) > most:
            raise InputError(
                f"{node.id} needs a node with {wanted} GPU{'s' * (wanted > 1)}, and no node of "
                f"Ray at {address} has more than {most:g}. Add one, or run without Ray."
            )
    is_spread = len({host["NodeManagerHostname"] for host in hosts}) > 1
    if is_spread and urlsplit(get_current_settings().api.url or "").hostname in (*_LOOPBACK, None):
        raise InputError(
            "The cluster's other hosts cannot reach this machine's own Prefect server. "
            "Set PREFECT_API_URL to one that they can."
        )


class RemoteTask:
    """One build on a GPU. If its worker dies, Ray starts it again, and a training resumes."""

    def __init__(
        self, runner: Any, build: Build, report: Reporter, as_task: _AsTask, upstream: list[State]
    ) -> None:
        node, self.report = build.node, report
        self._relay = Relay.within(build.store.workspace, report)
        there = partial(_build_there, build, self._relay.far_end(), library_versions()["s2s"])
        hooks: list[Any] = [flush_events]
        task = as_task(node, there).with_options(on_completion=hooks, on_failure=hooks)
        ids = filter(None, (state.state_details.task_run_id for state in upstream))
        edges = {"inputs": {TaskRunResult(id=task_run) for task_run in ids}}
        with remote_options(num_gpus=node.stage.gpus(node.settings)):
            self._future = runner.submit(task, {"inputs": []}, dependencies=edges)

    def done(self) -> bool:
        is_over = bool(ray.wait([self._future.wrapped_future], timeout=0)[0])
        return self._relay.pass_on_until(is_over)

    def state(self) -> State[Any]:
        self._future.result()  # also raises what ended its worker
        state: State[Any] = self._future.state
        return state


def _build_there(build: Build, report: Reporter, version: str) -> Outcome:
    host, workspace = socket.gethostname(), build.store.workspace
    if not workspace.exists:
        raise S2SError(f"{host} does not have {workspace.root}. Share it at the same path.")
    if (own := library_versions()["s2s"]) != version:
        raise S2SError(f"{host} has s2s {own}. Install {version} there.")
    report.say(f"on {host}, in process {os.getpid()}")
    return build(report)


class _Pool(Executor):
    def submit(self, function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future[Any]:
        future: Future[Any] = _call.remote(partial(function, *arguments, **named)).future()
        return future


_call = ray.remote(lambda function: function())

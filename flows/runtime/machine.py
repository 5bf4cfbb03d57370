"""Divides this machine's cores, memory and GPUs between a run's long stages."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from s2s.errors import InputError
from s2s.flows.graph.needs import sizes_of
from s2s.flows.graph.plan import Forecast, plan
from s2s.flows.graph.work import Work
from s2s.flows.runtime.build import Build
from s2s.tasks.engine.cores import free_cores, torch_threads
from s2s.tasks.engine.memory import free_memory_bytes
from s2s.tasks.engine.parallel import cores
from s2s.tasks.engine.stage import Node
from s2s.tasks.engine.store import bytes_in

_JOBS = "S2S_JOBS"
# A stage is taken to need a process with torch, and so many times its weights or its inputs.
_PROCESS_BYTES, _TRAINING_TIMES, _OTHER_TIMES = 10**9, 10, 4


class Share(NamedTuple):
    threads: int
    gpus: tuple[str, ...]  # as CUDA_VISIBLE_DEVICES names them
    memory: float
    is_alone: bool


class Machine:
    def __init__(self, work: Work) -> None:
        self._work, self._cores, self._memory = work, cores(), free_memory_bytes()
        self._most_stages = min(most_jobs() or self._cores, self._cores)
        self._held: dict[Node, tuple[Build, Share]] = {}
        self._alone: set[Node] = set()
        self._tuned = {node.system for node in work.nodes if node.stage.name == "tune"}

    def is_long(self, node: Node) -> bool:
        """Worth a process of its own. A user's function may not bear company, so it never is."""
        if not node.system or node.stage.name not in ("train", "tune", "decode"):
            return False
        searches = "beam" in self._work.recipe.systems[node.system].kind.provides
        return searches or node.stage.name == "tune"

    def has_room_for_two(self, built: Collection[Node]) -> bool:
        """Whether two systems have long stages to build that could run at once."""
        work = self._work
        if self._most_stages < 2 or not self._long_ones(work.forecasts):
            return False
        # Now that the data is prepared, many stages that waited on it prove current.
        long = self._long_ones(plan(work.nodes, work.store, {*work.forced} - {*built}))
        return bool(long) and sum(sorted(map(self._gpus_for, long))[:2]) <= len(self._gpus)

    def _long_ones(self, forecasts: Mapping[Node, Forecast]) -> list[Node]:
        """Those that are not current, unless they are all one system's."""
        long = [node for node, one in forecasts.items() if self.is_long(node) and not one.manifest]
        return long if len({node.system for node in long}) > 1 else []

    def threads_here(self, build: Build) -> int | None:
        """For a stage in the run's own process."""
        if self._held:
            return max(1, self._cores - sum(share.threads for _, share in self._held.values()))
        if torch_threads() < 2 or not (self.is_long(build.node) and build.is_needed):
            return None
        return self._fixed_threads(build) or free_cores()

    def take(self, build: Build, ready: Collection[Build]) -> Share | None:
        """Its share, or None if it must wait. `ready` are all the long builds that could start."""
        node, held = build.node, [share for _, share in self._held.values()]
        running = [other for other, _ in self._held.values()]
        memory, wanted_gpus = self._memory_for(build), self._gpus_for(node)
        taken = {*chain.from_iterable(share.gpus for share in held)}
        gpus = tuple(gpu for gpu in self._gpus if gpu not in taken)[:wanted_gpus]
        spare = self._cores - sum(share.threads for share in held)

        # A training keeps its threads to its end, so a search that is soon over takes none of them.
        if self._lasts(node):
            rivals = {x.work_key for x in (*ready, *running) if self._lasts(x.node)}
            among, room = self._cores, self._most_stages
        else:
            rivals = {x.work_key for x in ready if not self._lasts(x.node)}
            among, room = spare, self._most_stages - len(held)
        lanes = max(1, min(len(rivals), room, int(self._memory // memory)))
        if wanted_gpus and all(self._gpus_for(x.node) for x in (*ready, *running)):
            lanes = min(lanes, len(self._gpus) // wanted_gpus)
        fixed = self._fixed_threads(build)
        threads = min(fixed or max(1, among // lanes), torch_threads())

        if held and not (
            len(held) < self._most_stages
            and threads <= spare
            and len(gpus) == wanted_gpus
            and memory <= min(self._memory - sum(x.memory for x in held), free_memory_bytes())
            and all(build.work_key != other.work_key for other in running)
        ):
            return None
        if not fixed and threads > 1:
            threads = max(1, min(threads, (free_cores() - self._cores + among) // lanes))
        self._held[node] = build, (share := Share(threads, gpus, memory, node in self._alone))
        return share

    def release(self, node: Node) -> None:
        del self._held[node]

    def reserve_for(self, node: Node) -> bool:
        """From now on it runs by itself. False if it did already."""
        is_new = node not in self._alone
        self._alone.add(node)
        return is_new

    def _lasts(self, node: Node) -> bool:
        return _is_training(node) or (node.phase == "train" and node.system in self._tuned)

    def _fixed_threads(self, build: Build) -> int:
        """As many as the user has named, or else as an exact resume on a CPU needs, or 0."""
        if os.environ.get("OMP_NUM_THREADS"):
            return min(torch_threads(), self._cores)
        if build.is_forced or self._gpus_for(build.node):
            return 0
        folder = build.store.work_folder(build.node, build.inputs)
        return min(build.node.stage.kept_threads(folder), self._cores)

    def _memory_for(self, build: Build) -> float:
        if build.node in self._alone:
            return self._memory
        paths = [given.path for given in build.inputs.values()]
        if not _is_training(build.node):
            read = sum(bytes_in(x) if x.is_dir() else x.stat().st_size for x in paths)
            return _PROCESS_BYTES + _OTHER_TIMES * read
        # The pairs are mapped, not read. A model that was not fetched yet had no estimate.
        given = sum(x.stat().st_size for path in paths for x in path.rglob("*.safetensors"))
        return _PROCESS_BYTES + _TRAINING_TIMES * max(given, self._estimated_bytes[build.node])

    @cached_property
    def _estimated_bytes(self) -> dict[Node, float]:
        return {node: size.disk for node, size in sizes_of(self._work).items()}

    def _gpus_for(self, node: Node) -> int:
        return min(node.stage.gpus(node.settings), len(self._gpus))

    @cached_property
    def _gpus(self) -> list[str]:
        import torch  # only now, since most reruns do without it

        from s2s.s2s_models.device import best_device

        count = torch.cuda.device_count() if best_device().type == "cuda" else 0
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        return (visible.split(",") if visible else [*map(str, range(count))])[:count]


def _is_training(node: Node) -> bool:
    return node.stage.resume_settings is not None


def most_jobs() -> int | None:
    if not (given := os.environ.get(_JOBS)):
        return None
    with suppress(ValueError):
        if (count := int(given)) > 0:
            return count
    raise InputError(f"{_JOBS} is `{given}`. Give the most stages to run at once, such as 1.")

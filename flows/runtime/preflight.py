"""What a run checks before it downloads or prepares anything: the device, and the disk."""

import shutil

from s2s.errors import InputError
from s2s.flows.graph.needs import needs_of
from s2s.flows.graph.work import Work
from s2s.flows.runtime.machine import most_jobs
from s2s.printable import in_bytes
from s2s.tasks.engine.memory import memory_bytes
from s2s.tasks.engine.progress import tell
from s2s.tasks.engine.stage import Node
from s2s.tasks.systems.training import check_devices

_SURELY = 0.7  # of what is estimated, so that a disk which would do is not refused


def check(work: Work, ray: str | None) -> None:
    """A cluster's GPUs are checked when it is joined."""
    most_jobs()  # which refuses a wrong value
    # A stage that waits on another, and was built before, may well be reused.
    open_stages = {node: plan for node, plan in work.forecasts.items() if not plan.manifest}
    sure = {
        x for x, plan in open_stages.items() if plan.status == "stale" or not work.store.last(x)
    }
    if not ray and any(map(_trains, open_stages)):
        from s2s.s2s_models.device import tried_device  # other runs do without torch

        for node in sure:
            check_gpus(work, node)
        _, name, obstacle = tried_device()
        tell(f"Networks train on {name}. {obstacle}".rstrip())
    memory, store = memory_bytes(), work.workspace.store
    # A network that is too large for the memory fails by itself, before it writes anything.
    needs = needs_of(work, lambda node, size: node in sure and size.device < memory)
    free = shutil.disk_usage(next(x for x in (store, *store.parents) if x.exists())).free
    if free < needs.download + _SURELY * (needs.disk - needs.download):
        raise InputError(
            f"{work.recipe.place}: this run needs about {in_bytes(needs.disk)} of disk, and "
            f"{work.workspace.root} has {in_bytes(free)} free. Free some, as with `s2s gc`, give "
            "another --workspace, or leave systems out with --set systems.NAME=null."
        )


def check_gpus(work: Work, node: Node) -> None:
    """For a stage that is sure to be built on this machine."""
    if not _trains(node):
        return
    from s2s.s2s_models.device import tried_device

    device, _, obstacle = tried_device()
    if work.recipe.sections.needs_gpu and device.type != "cuda":
        raise InputError(
            f"{work.recipe.place} needs a GPU. {obstacle or 'This machine has none.'} Prepare its "
            "data with --until encode, or train on the CPU all the same with --set needs_gpu=false."
        )
    check_devices(node.stage.gpus(node.settings))


def _trains(node: Node) -> bool:
    return node.stage.name == "train" and node.stage.gpus(node.settings) > 0

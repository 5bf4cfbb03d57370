"""What a run checks before it downloads or prepares anything: the device, and the disk."""

import shutil

from s2s.errors import InputError
from s2s.flows.graph.needs import needs_of
from s2s.flows.graph.work import Work
from s2s.printable import in_bytes
from s2s.tasks.engine.progress import tell

_SURELY = 0.7  # of what is estimated, so that a disk which would do is not refused


def check(work: Work, ray: str | None) -> None:
    """A cluster's GPUs are checked when it is joined."""
    stale = (node for node, forecast in work.forecasts.items() if not forecast.manifest)
    if not ray and any(x.stage.name == "train" and x.stage.gpus(x.settings) for x in stale):
        _try_device(work)
    needs, store = needs_of(work), work.workspace.store
    free = shutil.disk_usage(next(x for x in (store, *store.parents) if x.exists())).free
    if free < needs.download + _SURELY * (needs.disk - needs.download):
        raise InputError(
            f"{work.recipe.place}: this run needs about {in_bytes(needs.disk)} of disk, and "
            f"{work.workspace.root} has {in_bytes(free)} free. Free some, as with `s2s gc`, give "
            "another --workspace, or run one system at a time, with --until score:SYSTEM."
        )


def _try_device(work: Work) -> None:
    from s2s.s2s_models.device import tried_device  # a run that trains nothing does without torch

    device, name, obstacle = tried_device()
    if work.recipe.sections.needs_gpu and device.type != "cuda":
        raise InputError(
            f"{work.recipe.place} needs a GPU. {obstacle or 'This machine has none.'} Prepare its "
            "data with --until encode, or train on the CPU all the same with --set needs_gpu=false."
        )
    tell(f"Networks train on {name}. {obstacle}".rstrip())

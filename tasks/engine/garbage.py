"""Which runs are kept, and which files none of them needs."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from s2s.tasks.engine.destination import Destination
from s2s.tasks.engine.manifest import Manifest
from s2s.tasks.engine.runs import RunRecord
from s2s.tasks.engine.tracking import Tracking
from s2s.tasks.engine.workspace import Workspace


def released_runs(
    runs: Sequence[RunRecord], tracking: Tracking, destination: Destination, keep: int | None
) -> list[RunRecord]:
    """Those that are unwanted, unless a registered model or a wanted run comes from them."""
    unwanted = [*_unwanted(runs, tracking, destination, keep)]
    wanted = (run for run in runs if not (run in unwanted or run.is_collected))
    # Settings name another run's model in `train.init_from`.
    sources = tracking.registered_sources() + json.dumps([run.settings for run in wanted])

    def names(run: RunRecord) -> list[str]:
        return [*run.mlflow_runs, *(x.artifact for x in run.stages if x.stage == "package")]

    return [run for run in unwanted if not any(name in sources for name in names(run))]


def _unwanted(
    runs: Sequence[RunRecord], tracking: Tracking, destination: Destination, keep: int | None
) -> Iterator[RunRecord]:
    newest_first = sorted(runs, key=lambda run: (run.recipe, -run.number))
    for recipe, of_recipe in groupby(newest_first, lambda run: run.recipe):
        complete, newer_keys = 0, set[str]()
        # A run with nothing to do answers with an older one, and links that one's report.
        current: str | None = (destination.workspace.reports / recipe).resolve().name
        for run in of_recipe:
            if run.tracking != destination.name:  # its registry cannot be seen from here
                continue
            # One that MLflow does not know is not deleted: the database may be a new one.
            lives = set() if run.is_collected else {tracking.life_of(x) for x in run.mlflow_runs}
            is_complete = run.is_whole and run.status == "FINISHED"
            is_current = is_complete and any(Path(x.artifact).name == current for x in run.stages)
            is_repeated = not is_complete and _keys(run) <= newer_keys
            is_old = keep is not None and (complete >= keep or is_repeated) and not is_current
            if run.is_collected or lives == {"deleted"} or is_old:
                yield run
                continue
            complete += is_complete
            newer_keys |= _keys(run)
            current = None if is_current else current


def _keys(run: RunRecord) -> set[str]:
    return {*run.started, *(stage.key for stage in run.stages)}


def unfinished_files(workspace: Workspace) -> list[Path]:
    """What killed builds left. safetensors writes to a hidden file of its own first."""
    return [
        x
        for name in ("tmp/*", "work/*/*.partial", "work/*/.tmp*")
        for x in workspace.store.glob(name)
    ]


def unneeded_files(workspace: Workspace, kept: Sequence[RunRecord]) -> dict[str, list[Path]]:
    """By kind, in the order to delete them: a manifest goes before its artifact."""
    store = workspace.store
    keys = {key for run in kept for key in _keys(run)}
    manifests = (Manifest.load(store / "keys" / f"{key}.json") for key in keys)
    names = {x.artifact for x in manifests if x} | {x.artifact for run in kept for x in run.stages}
    needed = {(store / "artifacts" / name).resolve() for name in names}
    needed |= {x.resolve() for x in workspace.reports.glob("*")}
    return {
        "manifests": [path for path in store.glob("keys/*") if path.stem not in keys],
        "artifacts": [path for path in store.glob("artifacts/*/*") if path.resolve() not in needed],
        "checkpoints": [path for path in store.glob("work/*") if path.name not in keys],
    }

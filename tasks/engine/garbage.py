"""Which runs are kept, and which files none of them needs."""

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
) -> Iterator[RunRecord]:
    """Those deleted in MLflow, and those before each recipe's newest `keep` complete ones."""
    registered = tracking.registered_sources()
    newest_first = sorted(runs, key=lambda run: (run.recipe, -run.number))
    for _, of_recipe in groupby(newest_first, lambda run: run.recipe):
        complete = 0
        for run in of_recipe:
            if run.tracking != destination.name:  # its registry cannot be seen from here
                continue
            is_old = keep is not None and complete >= keep
            is_shown = not run.is_collected and any(map(tracking.is_active, run.mlflow_runs))
            complete += is_shown and run.is_whole and run.status == "FINISHED"
            names = [*run.mlflow_runs, *(x.artifact for x in run.stages if x.stage == "package")]
            if (is_old or not is_shown) and not any(name in registered for name in names):
                yield run


def unneeded_files(workspace: Workspace, kept: Sequence[RunRecord]) -> dict[str, list[Path]]:
    """By kind, in the order to delete them: a manifest goes before its artifact."""
    store = workspace.store
    keys = {key for run in kept for key in (*run.started, *(stage.key for stage in run.stages))}
    manifests = (Manifest.load(store / "keys" / f"{key}.json") for key in keys)
    names = {x.artifact for x in manifests if x} | {x.artifact for run in kept for x in run.stages}
    needed = {(store / "artifacts" / name).resolve() for name in names}
    needed |= {x.resolve() for x in (*workspace.models.glob("*/*"), *workspace.reports.glob("*"))}
    return {
        "manifests": [path for path in store.glob("keys/*") if path.stem not in keys],
        "artifacts": [path for path in store.glob("artifacts/*/*") if path.resolve() not in needed],
        "checkpoints": [path for path in store.glob("work/*") if path.name not in keys],
        "unfinished files": [*store.glob("tmp/*"), *store.glob("work/*/*.partial")],
    }

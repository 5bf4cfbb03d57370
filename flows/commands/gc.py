"""`s2s gc`."""

import shutil
from argparse import Namespace
from pathlib import Path

from tqdm import tqdm

from s2s.errors import InputError
from s2s.tasks.engine.destination import Destination
from s2s.tasks.engine.garbage import released_runs, unneeded_files
from s2s.tasks.engine.progress import tell
from s2s.tasks.engine.runs import Runs, all_runs
from s2s.tasks.engine.tracking import Tracking
from s2s.tasks.engine.workspace import Workspace


def gc(arguments: Namespace) -> None:
    if arguments.keep is not None and arguments.keep < 1:
        raise InputError(f"--keep is {arguments.keep}. Give 1 or more.")
    workspace = Workspace.existing(arguments.workspace)
    with workspace.in_use() as lock:
        if not lock.own(wait=False):
            tell("waiting for the workspace's runs to end")
            lock.own()
        _collect(workspace, arguments.keep, arguments.dry_run)


def _collect(workspace: Workspace, keep: int | None, is_trial: bool) -> None:
    destination, runs = Destination.of(workspace), all_runs(workspace)
    released = []
    # A database that is gone says nothing about which runs are wanted.
    if destination.shared_uri or destination.database.exists():
        tracking = Tracking(destination)
        released = [*released_runs(runs, tracking, destination, keep)]
    names = {(run.recipe, run.number) for run in released}
    kept = [run for run in runs if (run.recipe, run.number) not in names and not run.is_collected]
    copies = (destination.artifacts / run_id for run in released for run_id in run.mlflow_runs)
    files = unneeded_files(workspace, kept)
    files["folders of MLflow runs"] = [path for path in copies if path.exists()]

    for run in (run for run in released if not run.is_collected):
        print(f"Not kept: {run.recipe} #{run.number}")
        if not is_trial:
            for run_id in filter(tracking.is_active, run.mlflow_runs):
                tracking.log_tags(run_id, {"s2s.collected": "true"})
            Runs(workspace, run.recipe).save(run.model_copy(update={"is_collected": True}))
    total = 0
    for kind, paths in files.items():
        total += (size := sum(map(_size, paths)))
        print(f"{kind}: {len(paths):,} ({_readable(size)})")
        for path in [] if is_trial else paths:
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    print(f"{'Would free' if is_trial else 'Freed'} {_readable(total)}. Runs kept: {len(kept):,}")


def _size(path: Path) -> int:
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())


def _readable(size: int) -> str:
    return str(tqdm.format_sizeof(size, "B"))

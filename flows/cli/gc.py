"""`s2s gc`."""

import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path

from s2s.errors import InputError
from s2s.printable import in_bytes
from s2s.tasks.engine.mlflow.destination import Destination
from s2s.tasks.engine.progress import tell
from s2s.tasks.engine.runs import Runs, all_runs
from s2s.tasks.engine.workspace import Workspace


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--keep", type=int, metavar="N", help="only each recipe's newest N complete runs")
    add("--dry-run", action="store_true", help="say what would go, and delete nothing")


def gc(arguments: Namespace) -> None:
    if arguments.keep is not None and arguments.keep < 1:
        raise InputError(f"--keep is {arguments.keep}. Give 1 or more.")
    workspace = Workspace.existing(arguments.workspace)
    with workspace.in_use() as lock:
        if not lock.own(wait=False):
            tell("waiting for the workspace's runs to end")
            lock.own()
        _collect(workspace, arguments.keep, arguments.dry_run)


def _collect(workspace: Workspace, keep: int | None, is_dry_run: bool) -> None:
    """Deletes before it writes anything, since the disk may be full."""
    from s2s.tasks.engine import garbage  # imports MLflow, which `--help` does not need
    from s2s.tasks.engine.mlflow.tracking import Tracking

    destination, runs = Destination.of(workspace), all_runs(workspace)
    links: dict[int, int] = {}
    total = _free("unfinished files", garbage.unfinished_files(workspace, runs), links, is_dry_run)
    released = []
    if destination.shared_uri or destination.database.exists():
        tracking = Tracking(destination)
        released = garbage.released_runs(runs, tracking, destination, keep)
    kept = [run for run in runs if not (run in released or run.is_collected)]
    files = garbage.unneeded_files(workspace, runs, kept)
    shown = [path for run in released for path in garbage.shown_files(destination, run)]
    files["folders of MLflow runs"] = shown
    total += sum(_free(kind, paths, links, is_dry_run) for kind, paths in files.items())

    for run in (run for run in released if not run.is_collected):
        print(f"Not kept: {run.recipe} #{run.number}")
        if not is_dry_run:
            for run_id in run.mlflow_runs:
                if tracking.life_of(run_id) == "active":
                    tracking.log_tags(run_id, {"s2s.collected": "true"})
            for model_id in run.logged_models.values():
                tracking.log_model_tags(model_id, {"s2s.collected": "true"})
            Runs(workspace, run.recipe).save(run.model_copy(update={"is_collected": True}))
    print(f"{'Would free' if is_dry_run else 'Freed'} {in_bytes(total)}. Runs kept: {len(kept):,}")


def _free(kind: str, paths: list[Path], links: dict[int, int], is_dry_run: bool) -> int:
    files = (file for path in paths for file in (path, *path.rglob("*")))
    size = 0
    for stat in (file.stat() for file in files if file.is_file()):
        # Weights are hard links, and their space comes free only with the last of them.
        left = links[stat.st_ino] = links.get(stat.st_ino, stat.st_nlink) - 1
        size += stat.st_size * (not left)
    print(f"{kind}: {len(paths):,} ({in_bytes(size)})")
    for path in [] if is_dry_run else paths:
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    return size

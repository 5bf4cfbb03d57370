"""The benchmark's recipes, brought up to date by `s2s run`, and what their stages read."""

import subprocess
import sys
from pathlib import Path

from s2s.flows.graph.work import Work
from s2s.tasks.engine.stage import Input, Node
from s2s.tasks.engine.workspace import Workspace

Built = dict[str, tuple[Node, dict[str, Input]]]


def command(recipe: str, overrides: list[str], folder: Path, until: str) -> list[str | Path]:
    run = [Path(sys.executable).with_name("s2s"), "run", _path(recipe), "--until", until]
    return [*run, "--workspace", folder / "workspace", *(f"--set={one}" for one in overrides)]


def run(recipe: str, overrides: list[str], folder: Path, until: str) -> None:
    if subprocess.run(command(recipe, overrides, folder, until), stdout=sys.stderr).returncode:
        sys.exit(1)


def ready(recipe: str, overrides: list[str], folder: Path) -> Built:
    """Each stage whose inputs are built, by its name."""
    work = Work.of(_path(recipe), overrides, Workspace.at(folder / "workspace"))
    built = {
        node: work.store.available(forecast.manifest)
        for node, forecast in work.forecasts.items()
        if forecast.manifest
    }
    return {
        node.id: (node, work.store.inputs(node, built))
        for node in work.nodes
        if all(above in built for above in node.upstream)
    }


def _path(recipe: str) -> str:
    return str(Path(__file__).with_name(f"{recipe}.yaml"))

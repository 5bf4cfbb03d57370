"""What a run would do, and why. Nothing here imports Prefect, torch or MLflow, or builds."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from s2s.tasks.engine.manifest import Manifest, few, key_of, surviving_outputs
from s2s.tasks.engine.stage import Node, Use
from s2s.tasks.engine.store import FORCED, UP_TO_DATE, Available, Store


@dataclass(frozen=True)
class Forecast:
    status: Literal["current", "stale", "pending"]
    reason: str
    manifest: Manifest | None = None  # if current
    work: Path | None = None  # if stale: where a checkpoint or a part of a download may be


def plan(
    nodes: Sequence[Node], store: Store, forced: Collection[Node] = ()
) -> dict[Node, Forecast]:
    """Say of each node whether it is current, stale, or pending on a stale one."""
    forecasts: dict[Node, Forecast] = {}
    available: dict[Node, Available] = {}
    builders: dict[str, Node] = {}
    for node in nodes:
        awaited = [
            use.node.id
            for use in node.inputs.values()
            if isinstance(use, Use)
            and (use.node not in available or {*use.outputs} - available[use.node].outputs.keys())
        ]
        if awaited:
            forecasts[node] = Forecast("pending", f"waits on {few(awaited)}")
            continue
        inputs = store.inputs(node, available)
        key = key_of(node.stage, node.settings, inputs)
        if key in builders:
            forecasts[node] = Forecast("pending", f"waits on {builders[key].id}, the same work")
        elif node in forced:
            forecasts[node], builders[key] = Forecast("stale", FORCED), node
        elif manifest := store.find(node, inputs):
            forecasts[node] = Forecast("current", UP_TO_DATE, manifest)
            available[node] = store.available(manifest)
        else:
            work = store.work_folder(node, inputs) if node.stage.resume_settings else None
            forecasts[node] = Forecast("stale", store.why_stale(node, inputs), work=work)
            builders[key] = node
            if last := store.last(node):
                survivors = surviving_outputs(last, node, inputs)
                available[node] = Available(store.folder(last.artifact), survivors, last)
    return forecasts

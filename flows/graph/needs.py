"""The download, disk and GPU memory that a plan's stages need."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from s2s.flows.graph.work import Work
from s2s.printable import in_bytes
from s2s.tasks.engine.sizes import Size, file_size
from s2s.tasks.engine.stage import Node, Use
from s2s.tasks.engine.store import bytes_in


class Needs(NamedTuple):
    """Estimates, in bytes, if every stage that is not current runs."""

    download: int
    disk: int  # with the downloads
    gpu_memory: int  # for the largest network's weights, gradients and optimiser
    not_counted: list[str]  # downloads of unknown size, and so all that is made of them

    def __str__(self) -> str:
        sizes = {"to download": self.download, "of disk": self.disk}
        sizes["of a GPU's memory before any batch, which may take several times that"] = (
            self.gpu_memory
        )
        listed = ", ".join(f"{in_bytes(size)} {what}" for what, size in sizes.items() if size)
        lines = [f"Needs about {listed}."] if listed else []
        if self.not_counted:
            lines.append(f"Not counted until it is fetched: {', '.join(self.not_counted)}.")
        return " ".join(lines)


def sizes_of(work: Work) -> dict[Node, Size]:
    sizes: dict[Node | Path, Size] = {}
    for node, forecast in work.forecasts.items():
        sources = {name: x.node if isinstance(x, Use) else x for name, x in node.inputs.items()}
        sizes |= {
            x: _of_file(x) for x in sources.values() if isinstance(x, Path) and x not in sizes
        }
        size = node.stage.size(node.settings, {name: sizes[x] for name, x in sources.items()})
        if forecast.manifest and size.download is None:
            size = Size(disk=bytes_in(work.store.folder(forecast.manifest.artifact)))
        sizes[node] = size
    return {node: sizes[node] for node in work.forecasts}


def needs_of(work: Work, counts: Callable[[Node, Size], bool] = lambda node, size: True) -> Needs:
    needed, there = dict[Node, Size](), 0
    for node, size in sizes_of(work).items():
        if not (forecast := work.forecasts[node]).manifest and counts(node, size):
            needed[node] = size
            there += (
                min(bytes_in(forecast.work), round(size.disk + size.work)) if forecast.work else 0
            )
    found = needed.values()
    return Needs(
        round(sum(size.download or 0 for size in found)),
        round(sum(size.disk + size.work for size in found)) - there,
        round(max((size.device for size in found), default=0)),
        [node.label for node, size in needed.items() if size.download is None],
    )


def _of_file(path: Path) -> Size:
    return file_size(path.name, path.stat().st_size)

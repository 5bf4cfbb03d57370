"""Line charts, as SVG inside a data address. So nothing in them can run or be fetched."""

import io
from base64 import b64encode
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import NamedTuple

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

Lines = Mapping[str, Sequence[tuple[float, float]]]

_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "s2s", "font.size": 9, "text.parse_math": False}


class Chart(NamedTuple):
    title: str
    address: str


def line_chart(
    title: str, lines: Lines, across: str, up: str, systems: Sequence[str], logarithmic: str = ""
) -> list[Chart]:
    """None if there is no line. A system has one colour and marker in every chart."""
    if not any(lines.values()):
        return []
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure((5.6, 3.0))
        axes = figure.subplots()
        figure.subplots_adjust(left=0.13, right=0.64, bottom=0.15, top=0.97)
        for index, (name, marker) in enumerate(zip(systems, cycle("osD^v<>"), strict=False)):
            if points := lines.get(name):
                dots = {"marker": marker, "markevery": len(points) // 12 + 1, "markersize": 3.5}
                axes.plot(*zip(*points, strict=True), f"C{index % 10}", label=name, **dots)  # type: ignore[arg-type]
        if logarithmic == "across":
            axes.set_xscale("log")
            widths = sorted({x for points in lines.values() for x, _ in points})
            axes.set_xticks(widths, [f"{x:g}" for x in widths])
            axes.minorticks_off()
        if logarithmic == "up":
            axes.set_yscale("log")
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axes.yaxis.set_major_formatter(FormatStrFormatter("%g"))
            axes.yaxis.set_minor_formatter(NullFormatter())
        axes.set(xlabel=across, ylabel=up)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=7.5)
        figure.savefig(
            drawn := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None}
        )
    return [Chart(title, f"data:image/svg+xml;base64,{b64encode(drawn.getvalue()).decode()}")]

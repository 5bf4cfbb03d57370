"""Draws the validation curves of a recipe in curves/, once `s2s run` has trained its systems."""

import argparse
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, ScalarFormatter

from s2s.flows.graph.work import Work

_PAGES = Path(__file__).parents[1] / "docs/papers"
_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#444444"
_DASHES = "-", "--", "-.", ":", (0, (5, 1))


def curves(work: Work) -> dict[str, list[tuple[float, float]]]:
    """Each system's epochs and perplexities."""
    found = {}
    for node, forecast in work.forecasts.items():
        if node.stage.name != "train":
            continue
        if not forecast.manifest:
            raise SystemExit(f"{node.id} is not built. Run the recipe first, with these options.")
        points = forecast.manifest.curves
        step, first = points[0]
        found[node.label] = [
            (at * first["train/epoch"] / step, values["valid/perplexity"])
            for at, values in points
            if "valid/perplexity" in values
        ]
    return found


def draw(lines: dict[str, list[tuple[float, float]]], path: Path) -> None:
    figure = Figure((6, 2.8), layout="constrained")
    axes = figure.add_subplot(xlabel="epochs", ylabel="validation perplexity", yscale="log")
    for (name, points), colour, dashes in zip(lines.items(), _COLOURS, _DASHES, strict=False):
        axes.plot(*zip(*points, strict=True), label=name, color=colour, linestyle=dashes)
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5)))
    axes.yaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
    axes.grid(color="#e5e5e5")
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", type=Path)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--workspace")
    given = parser.parse_args()
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "s2s", "font.size": 9})
    lines = curves(Work.of(given.recipe, given.set, given.workspace))
    draw(lines, _PAGES / f"{given.recipe.stem}.svg")


if __name__ == "__main__":
    main()

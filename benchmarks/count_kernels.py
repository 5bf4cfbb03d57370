"""Kernels and waits of each paper's model, counted on the simulated GPU. The pairs are synthetic.

The counts depend on depth and lengths, and not on width, so the models are narrow.
"""

import json
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import fields, replace
from itertools import islice
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).parents[1]))

from tests import simulated_gpu

_WIDTHS = ("embedding", "hidden", "alignment", "maxout")
_STEPS = 8


def narrowed(paper: Any) -> Any:
    narrow = {field.name: 8 for field in fields(paper.model) if field.name in _WIDTHS}
    return replace(paper, model=replace(paper.model, **narrow), words=(100, 100))


def counted(device: Any, work: Iterator[int], times: int) -> tuple[float, float]:
    """Kernels and waits for each turn, after a first that sets things up."""
    next(work)
    device.KERNELS.clear()
    device.WAITS.clear()
    list(islice(work, times))
    return device.KERNELS.total() / times, device.WAITS.total() / times


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help="all, unless some are named")
    parser.add_argument("--operations", action="store_true", help="list a step's commonest")
    given = parser.parse_args()
    if obstacle := simulated_gpu.obstacle():
        sys.exit(obstacle)
    device = simulated_gpu.install()

    import torch
    from paper_models import PAPERS, searches, steps

    for name in given.models or PAPERS:
        paper = narrowed(PAPERS[name])
        with device.running():
            model = paper.build(torch.device("cuda"))
            kernels, waits = counted(device, steps(model, paper.corpus(), paper.training), _STEPS)
            line = {"model": name, "kernels_a_step": round(kernels), "waits_a_step": waits}
            if given.operations:
                line["operations"] = {x: n / _STEPS for x, n in device.KERNELS.most_common(20)}
            kernels, waits = counted(device, searches(model, paper.corpus(32), paper, 32), 1)
        words = paper.lengths[1] + 1
        line |= {"kernels_a_word": round(kernels / words), "waits_a_word": round(waits / words, 2)}
        print(json.dumps(line), flush=True)


if __name__ == "__main__":
    main()

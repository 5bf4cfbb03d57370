"""The share of this CPU's matrix-product ceiling that each paper-size model reaches, in fp32.

The pairs are synthetic. It prints a line of JSON for each model and number of cores.
"""

import argparse
import json
import os
from typing import Any

import torch
from ceiling import Operations, ceiling
from paper_models import PAPERS, Paper, rate, search_rate, searches, steps

_HYPOTHESES = 320  # in a batch
_SPREAD = 0.03  # of the lengths, as in one batch of a sorted corpus: there is time for few batches


def measure(paper: Paper, cores: list[int], seconds: float) -> dict[int, dict[str, Any]]:
    model, corpus = paper.build(torch.device("cpu")), paper.corpus(paper.batch_size, _SPREAD)
    operations, figures = Operations.of(model, corpus, 2), {}
    sources = paper.corpus(_HYPOTHESES // paper.beam, _SPREAD)
    for threads in cores:
        most = ceiling(threads)  # which also sets the threads
        tokens = rate(steps(model, corpus, paper.training), 0, seconds)
        sentences = search_rate(searches(model, sources, paper, len(sources)), 0, seconds)
        to_search = operations.to_search(paper.beam, paper.lengths[1] + 1)
        figures[threads] = {
            "ceiling_gflops": round(most / 1e9),
            "tokens_a_second": round(tokens),
            "train_share": round(tokens * operations.to_train_a_token / most, 2),
            "beam": paper.beam,
            "sentences_a_second": round(sentences, 1),
            "search_share": round(sentences * to_search / most, 2),
        }
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    usual = ["cho", "rnnsearch", "abs", "ras", "zhao"]
    parser.add_argument("--models", nargs="+", choices=PAPERS, default=usual)
    parser.add_argument("--cores", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--seconds", type=float, default=3, help="of each timing, at least")
    given = parser.parse_args()
    if max(given.cores) > len(os.sched_getaffinity(0)):
        parser.error("there are fewer cores than that. Give --cores 1.")
    for name in given.models:
        for cores, figures in measure(PAPERS[name], given.cores, given.seconds).items():
            print(json.dumps({"model": name, "cores": cores} | figures), flush=True)


if __name__ == "__main__":
    main()

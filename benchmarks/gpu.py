"""Every paper-size model on one GPU, against a plain PyTorch loop. The pairs are synthetic.

It needs only torch, NumPy and safetensors, and prints a line of JSON for each model. Without a GPU
it runs on the CPU, slowly.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from paper_models import PAPERS, Paper, rate, search_rate, searches, steps

from s2s.s2s_models.batches import Corpus
from s2s.s2s_models.interface import Loss, Model, best_device
from s2s.s2s_models.output import CopyScores, OutputLayer
from s2s.s2s_models.settings import PAD

_SQUAD_TOKENS = 75_722 * 12  # about those of an epoch's questions


def plain_loss(
    layer: OutputLayer, features: torch.Tensor, target: torch.Tensor, copy: CopyScores | None
) -> Loss:
    """All the logits at once, with autograd's own backward pass."""
    logits = layer(features)
    if copy is None:
        nll = torch.nn.functional.cross_entropy(logits.mT, target, reduction="none")
    else:
        gold = torch.logaddexp(logits.gather(2, target.unsqueeze(2)).squeeze(2), copy.gold)
        nll = torch.logaddexp(logits.logsumexp(2), copy.total) - gold
    nll = nll.masked_fill(target == PAD, 0)
    return Loss(nll.sum(), nll.detach().sum(1))


def plain_steps(model: Any, corpus: Corpus, paper: Paper) -> Iterator[int]:
    """The same layers in fp32, on random batches, with torch's own clipping and optimiser."""
    model.train().output.loss = lambda x, y, _, copy=None: plain_loss(model.output, x, y, copy)
    kind = {"sgd": torch.optim.SGD, "adadelta": torch.optim.Adadelta}[paper.optimizer]
    optimizer, draw = kind(model.parameters(), lr=1e-4), np.random.default_rng(0)
    while True:
        batch = corpus.batch(draw.choice(len(corpus), paper.batch_size)).to(model.device)
        tokens = int((batch.target != PAD).sum())
        optimizer.zero_grad()
        (model.loss(batch).objective / tokens).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 5.0)
        optimizer.step()
        yield tokens


def measure(paper: Paper, seconds: float) -> dict[str, Any]:
    corpus, device = paper.corpus(), best_device()
    training, sources = paper.training, paper.corpus(256)
    recorded = replace(training, cuda_graphs=True)

    def model() -> Model[Any]:
        return paper.build(device)

    # Graphs are recorded as each shape comes up for the second time, so they warm up for longer.
    runs = {
        "plain_tokens": lambda: rate(plain_steps(model(), corpus, paper), seconds / 3, seconds),
        "tokens": lambda: rate(steps(model(), corpus, training), seconds / 3, seconds),
        "sentences": lambda: search_rate(searches(model(), sources, paper, 32), 0, seconds),
        "graphs_tokens": lambda: rate(steps(model(), corpus, recorded), 3 * seconds, seconds),
        "graphs_sentences": lambda: search_rate(
            searches(model(), sources, paper, 32, graphs=True), seconds, seconds
        ),
    }
    figures: dict[str, Any] = {}
    for name, run in runs.items():
        if device.type == "cuda" or not name.startswith("graphs"):
            try:
                figures[f"{name}_a_second"] = round(run(), 1)
            except RuntimeError as error:  # the other figures are still worth having
                figures[f"{name}_error"] = str(error).partition("\n")[0]
            torch.cuda.empty_cache()
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=PAPERS, default=PAPERS)
    parser.add_argument("--seconds", type=float, default=4, help="of each timing")
    given = parser.parse_args()
    device = torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU"
    print(json.dumps({"device": device, "torch": torch.__version__}), flush=True)
    has_failed = False
    for name in given.models:
        figures = measure(PAPERS[name], given.seconds)
        if name == "zhao" and "tokens_a_second" in figures:
            figures["extrapolated_epoch_seconds"] = round(
                _SQUAD_TOKENS / figures["tokens_a_second"]
            )
        print(json.dumps({"model": name} | figures), flush=True)
        has_failed |= any(key.endswith("error") for key in figures)
    raise SystemExit(has_failed)


if __name__ == "__main__":
    main()

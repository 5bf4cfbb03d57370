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
from s2s.s2s_models.device import best_device
from s2s.s2s_models.interface import Loss
from s2s.s2s_models.layers.output import CopyScores, OutputLayer
from s2s.s2s_models.settings import PAD

_SQUAD_TOKENS = 75_722 * 12  # about those of an epoch's questions
_SENTENCES = 32  # in a batch of the search


def plain_loss(
    layer: OutputLayer, features: torch.Tensor, target: torch.Tensor, copy: CopyScores | None
) -> Loss:
    """All the logits at once, with autograd's own backward pass."""
    logits = layer(features)
    if copy is None:
        flat = logits.flatten(0, 1), target.flatten()
        nll = torch.nn.functional.cross_entropy(*flat, reduction="none").view_as(target)
    else:
        gold = torch.logaddexp(logits.gather(2, target.unsqueeze(2)).squeeze(2), copy.gold)
        nll = torch.logaddexp(logits.logsumexp(2), copy.total) - gold
    nll = nll.masked_fill(target == PAD, 0)
    return Loss(nll.sum(), nll.detach().sum(1))


def plain_steps(model: Any, corpus: Corpus, paper: Paper) -> Iterator[int]:
    """The same layers in fp32, on random batches, with torch's own clipping and optimiser."""
    model.train().output.loss = lambda features, target, _, copy=None: plain_loss(
        model.output, features, target, copy
    )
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


def plainly(paper: Paper, seconds: float) -> dict[str, float]:
    corpus, device = paper.corpus(), best_device()
    plain = rate(plain_steps(paper.build(device), corpus, paper), seconds / 3, seconds)
    tokens = rate(steps(paper.build(device), corpus, paper.training), seconds / 3, seconds)
    work = searches(paper.build(device), paper.corpus(256), paper, _SENTENCES)
    return {
        "plain_tokens_a_second": plain,
        "tokens_a_second": tokens,
        "ratio": tokens / plain,
        "sentences_a_second": search_rate(work, 0, seconds),
    }


def with_graphs(paper: Paper, seconds: float) -> dict[str, float]:
    """Each shape is recorded when it comes up for the second time, so the warm-up is longer."""
    device, training = best_device(), replace(paper.training, cuda_graphs=True)
    tokens = rate(steps(paper.build(device), paper.corpus(), training), 3 * seconds, seconds)
    work = searches(paper.build(device), paper.corpus(256), paper, _SENTENCES, graphs=True)
    return {"tokens_a_second": tokens, "sentences_a_second": search_rate(work, seconds, seconds)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=PAPERS, default=PAPERS)
    parser.add_argument("--seconds", type=float, default=4, help="of each timing")
    given, has_gpu = parser.parse_args(), torch.cuda.is_available()
    device = torch.cuda.get_device_name() if has_gpu else "no GPU"
    print(json.dumps({"device": device, "torch": torch.__version__}), flush=True)
    # Graphs come last, since a failed recording can leave the device unusable.
    for measure in (plainly, with_graphs)[: 1 + has_gpu]:
        for name in given.models:
            figures = measure(PAPERS[name], given.seconds)
            if name == "zhao":
                figures["extrapolated_epoch_seconds"] = _SQUAD_TOKENS / figures["tokens_a_second"]
            line = {"model": name, "cuda_graphs": measure is with_graphs}
            print(json.dumps(line | {key: round(n, 2) for key, n in figures.items()}), flush=True)
            torch.cuda.empty_cache()


if __name__ == "__main__":
    main()

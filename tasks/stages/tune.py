"""Tune the weights of ABS+'s features by MERT: decode, pool the lists, optimise, and repeat."""

import math
from dataclasses import replace
from statistics import fmean

import numpy as np

from s2s.tasks.engine.stage import Job, Result, Settings, Stage
from s2s.tasks.scoring.held_out import read_references
from s2s.tasks.scoring.protocols import PROTOCOLS
from s2s.tasks.systems.extractive import FEATURE_WEIGHTS, FeatureWeights
from s2s.tasks.systems.mert import Candidates, optimize
from s2s.tasks.systems.system import BASE, Decoding, Request
from s2s.tasks.text.reader import read_sources

_FREE = (-math.inf, math.inf)
# As in the set-up that Rush released, the model's weight stays 1 and reordering is never rewarded.
_BOUNDS = {"log_prob": (1.0, 1.0), "word": _FREE, "bigram": _FREE, "trigram": _FREE}
_BOUNDS["reorder"] = (-math.inf, 0.0)


class TuneSettings(Settings):
    protocol: str
    metric: str
    beam: int
    rounds: int
    restarts: int
    seed: int
    decoding: Decoding
    pretokenized: bool = False


def _build(job: Job, settings: TuneSettings) -> Result:
    from s2s.tasks.systems.neural import load_network  # `plan` must not wait for torch

    sources, references = read_sources(job.paths("set")), read_references(job.paths("set"))
    of_row = PROTOCOLS[settings.protocol].of_row
    assert of_row is not None
    request = Request(settings.beam, settings.decoding, settings.pretokenized, settings.beam)
    base = load_network(job.path(BASE))
    # Each source's candidates by their text, with their features and their merit.
    pools: list[dict[str, tuple[list[float], float]]] = [{} for _ in sources]
    weights, tried = np.eye(len(_BOUNDS))[0], []

    for number in range(settings.rounds + 1):
        job.report.advance(number, settings.rounds + 1)
        named = dict(zip(list(_BOUNDS)[1:], weights[1:].tolist(), strict=True))
        system = replace(base, feature_weights=named)
        lists, before = system.decode(sources, request), sum(map(len, pools))
        for pool, outputs, wanted in zip(pools, lists, references, strict=True):
            for output in outputs:
                if output.text not in pool:
                    scale = (len(output.tokenized.split()) + 1) ** settings.decoding.length_penalty
                    features = [output.features.get(name, 0) / scale for name in _BOUNDS]
                    pool[output.text] = features, of_row(settings.metric, output.text, wanted)
        reached = fmean(pool[x[0].text][1] for pool, x in zip(pools, lists, strict=True))
        tried.append((reached, named))
        job.report.point(number, {f"tune/{settings.metric}": reached})
        job.report.say(f"round {number}: {settings.metric} {reached:.2f}")
        if sum(map(len, pools)) == before or number == settings.rounds:
            break
        candidates = Candidates.of([list(pool.values()) for pool in pools])
        bounds, seed = list(_BOUNDS.values()), settings.seed + number
        weights = optimize(candidates, weights, bounds, settings.restarts, seed)

    # The pooled lists only foretell what the search finds, so the last round may not be the best.
    reached, best = max(tried, key=lambda trial: trial[0])
    FeatureWeights(weights=best).save(job.folder / FEATURE_WEIGHTS)
    facts = {f"weight/{name}": weight for name, weight in best.items()}
    facts |= {f"{settings.metric}_before": tried[0][0], f"{settings.metric}_after": reached}
    return Result(facts={**facts, "rounds": len(tried) - 1})


TUNE = Stage("tune", 1, _build, gpus=lambda settings: 1)

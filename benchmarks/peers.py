"""s2s against OpenNMT-py and Transformers, on the same model, data and threads, taking turns.

A ratio is s2s's speed over the tuned peer's. docs/performance.md has the method and the figures.
"""

import argparse
import json
import os
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import torch
from ceiling import ceiling
from versus import pretrained, quality
from versus.races import Race, Track

from s2s.s2s_models.fast.torch_private import CPU

RACES = ("time_to_quality", "decode", "pretrained", "train", "zhao_train")


def summary(race: Race, most: float) -> dict[str, Any]:
    rates = {
        name: [turn.told["done"] / turn.seconds for turn in own] for name, own in race.turns.items()
    }

    def ratios(ours: str, theirs: str) -> list[float]:
        return [round(a / b, 2) for a, b in zip(rates[ours], rates[theirs], strict=True)]

    peer = [*rates][-1]  # the tuned one, if there are two
    found = ratios("s2s", peer)
    figures: dict[str, Any] = {"ratio": median(found)}
    if len(found) > 1:
        figures["spread"] = [min(found), max(found)]
    if "opennmt" in rates:
        figures["ratio_to_untuned"] = median(ratios("s2s", "opennmt"))
    figures |= {f"ratio_of_{name}": median(ratios(name, peer)) for name in rates if "s2s_" in name}
    if race.operations:
        shares = {name: median(rates[name]) * race.operations / most for name in ("s2s", "opennmt")}
        figures["share_of_ceiling"] = {name: round(share, 2) for name, share in shares.items()}
    return figures | {
        "a_second": {name: float(f"{median(own):.4g}") for name, own in rates.items()},
        "peak_gb": {
            name: round(x[-1].peak_gb, 2) for name, x in race.turns.items() if x[-1].peak_gb
        },
        **race.facts,
    }


def measure(track: Track, cores: int, races: list[str], epochs: int) -> dict[str, Any]:
    of_pretrained = partial(pretrained.races, track.data, track.rounds)

    def to_quality(cores: int) -> dict[str, Race]:
        return quality.race(track.folder, track.data) if cores == 1 else {}  # it is CPU time

    every = to_quality, track.decode, of_pretrained, track.train_small, track.train_zhao
    runs = dict(zip(RACES, every, strict=True))
    chosen = [runs[name] for name in races]
    chosen += [partial(track.train_epochs, epochs=epochs)] if epochs else []
    figures = {}
    for run in chosen:
        before, found = ceiling(cores), run(cores)
        most = max(before, ceiling(cores))
        for name, race in found.items():
            figures[name] = summary(race, most) | {"ceiling_gflops": round(most / 1e9)}
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    data = os.environ.get("S2S_DATA")
    add("--data", type=Path, default=data, required=not data, help="holds multi30k/ and squad/")
    add("--folder", type=Path, default="workspace/benchmark", help="keeps what is set up once")
    add("--cores", type=int, nargs="+", default=[1])
    add("--races", nargs="*", choices=RACES, default=RACES[:3])
    add("--rounds", type=int, default=3, help="timed turns of each contender")
    add("--epochs", type=int, default=0, help="also train both for so many, and compare perplexity")
    add("--profile", action="store_true", help="also give the ratio if only products took time")
    add("--json", action="store_true")
    given = parser.parse_args()
    if max(given.cores) > len(os.sched_getaffinity(0)):
        parser.error("there are fewer cores than that. Give --cores 1.")
    track = Track(given.folder.resolve(), given.data.resolve(), given.rounds, given.profile)
    by_cores = {cores: measure(track, cores, given.races, given.epochs) for cores in given.cores}
    if given.json:
        first = by_cores[given.cores[0]]
        headline = {name: race["ratio"] for name, race in first.items()}
        headline["spread"] = {name: race.get("spread") for name, race in first.items()}
        machine = {"cpu": CPU["cpu_name"], "torch": torch.__version__}
        print(json.dumps(headline | {"machine": machine, "by_cores": by_cores}, indent=1))
        return
    for cores, figures in by_cores.items():
        for name, race in figures.items():
            print(f"{name}, {cores} of the cores: {race.pop('ratio')}×")
            print(*(f"  {key}: {value}" for key, value in race.items()), sep="\n")


if __name__ == "__main__":
    main()

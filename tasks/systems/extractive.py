"""A frozen neural system that is searched with the features of ABS+, under tuned weights."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from s2s.tasks.engine.records import Record
from s2s.tasks.systems.system import BASE

if TYPE_CHECKING:
    from s2s.tasks.systems.neural import NeuralSystem

FEATURE_WEIGHTS = "features.json"


class FeatureWeights(Record):
    weights: dict[str, float]  # beside a weight of 1 for the log-probability


def load(folder: Path, stored: dict[str, Any]) -> "NeuralSystem":
    from s2s.tasks.systems.neural import load_network  # `plan` must not wait for torch

    if (tuned := FeatureWeights.load(folder / FEATURE_WEIGHTS)) is None:
        raise ValueError(f"{FEATURE_WEIGHTS} cannot be read")
    return replace(load_network(folder / BASE), feature_weights=tuned.weights)

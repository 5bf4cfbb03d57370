"""Another system's n-best lists, reordered by a network's log-probabilities (Sutskever 2014)."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from s2s.tasks.systems.marks import Target
from s2s.tasks.systems.system import (
    BASE,
    MEMBERS,
    Output,
    Request,
    System,
    SystemSettings,
    load_system,
)
from s2s.tasks.systems.tuned import FIXED, Weight
from s2s.tasks.text.reader import Source

if TYPE_CHECKING:
    from s2s.tasks.systems.neural import NeuralSystem

_AT_ONCE = 100  # sources, whose lists are held together


class RescoredCard(SystemSettings):
    size: int  # of the lists


@dataclass(frozen=True)
class Rescored:
    base: System
    network: "NeuralSystem"
    size: int
    weights: Mapping[str, float] = field(default_factory=dict)
    divides_by_length = False

    @property
    def reads_answers(self) -> bool:
        return self.base.reads_answers

    @property
    def tunable(self) -> dict[str, Weight]:
        """Untuned, the two scores count alike, as in the paper."""
        return {"base": FIXED, "network": Weight(1.0), "words": Weight(0.0)}

    def reweighted(self, weights: Mapping[str, float]) -> Self:
        return replace(self, weights=weights)

    def decode(
        self,
        sources: Sequence[Source],
        request: Request,
        advance: Callable[[int], None] = lambda done: None,
    ) -> list[list[Output]]:
        results: list[list[Output]] = []
        for start in range(0, len(sources), _AT_ONCE):
            advance(start)
            some = sources[start : start + _AT_ONCE]
            lists = self.base.decode(some, replace(request, n_best=self.size, keep_attention=0))
            repeated = [x for x, outputs in zip(some, lists, strict=True) for _ in outputs]
            texts = [Target(x.text) for outputs in lists for x in outputs]
            scored = iter(self.network.rescore(repeated, texts, request))
            for outputs in lists:
                weighed = [self._weighed(x, next(scored).features["log_prob"]) for x in outputs]
                results.append(sorted(weighed, key=lambda x: -x.score)[: request.n_best])
        return results

    def _weighed(self, output: Output, log_prob: float) -> Output:
        features = {
            "base": output.score,
            "network": log_prob,
            "words": len(output.tokenized.split()),
        }
        total = sum(self.weights.get(k, x.start) * features[k] for k, x in self.tunable.items())
        return Output(output.text, output.tokenized, features, total / 2)


def load(folder: Path, stored: dict[str, Any]) -> Rescored:
    from s2s.tasks.systems.neural import load_network  # `plan` must not wait for torch

    size = RescoredCard.model_validate(stored).size
    return Rescored(load_system(folder / BASE), load_network(folder / MEMBERS / "0"), size)

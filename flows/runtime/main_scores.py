"""Each system's main metric on each set, at the beam that it is served with and for greedy."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from s2s.flows.config.names import NO_UNK
from s2s.flows.graph.work import Work
from s2s.flows.runtime.picks import ranked_systems
from s2s.flows.runtime.score_table import aligned
from s2s.tasks.engine.runs import ScoreRecord
from s2s.tasks.scoring.protocols import PROTOCOLS
from s2s.tasks.stages.score import ScoreSettings
from s2s.tasks.systems.api import served_beam

FOLDER = "0-main/"
"""MLflow sorts metrics by name in most places, and a digit comes first in all of them."""


class MainScores:
    def __init__(self, work: Work) -> None:
        self._recipe = work.recipe
        # By system, then by test set, metric and beam.
        self._names: dict[str, dict[tuple[str, str, int], str]] = defaultdict(dict)
        for node in work.nodes:
            if not isinstance(node.settings, ScoreSettings):
                continue
            assert node.system and node.test_set and node.beam
            system = work.recipe.systems[node.system]
            beams = system.decode_on[node.test_set.removesuffix(NO_UNK)].beams
            metric = PROTOCOLS[node.settings.protocol].metrics[0]
            place, name = (node.test_set, metric, node.beam), f"{FOLDER}{node.test_set}_{metric}"
            if node.beam == (system.beam if system.beam in beams else served_beam(beams)):
                self._names[node.system][place] = name
            elif node.beam == 1 and node.test_set != "valid":
                self._names[node.system][place] = f"{name}_greedy"

    def names(self, system: str | None = None) -> list[str]:
        """The metrics' names for one system, or for any. Those of the validation set are last."""
        names = {
            name: test_set == "valid"
            for one, own in self._names.items()
            for (test_set, _, _), name in own.items()
            if system in (None, one)
        }
        return sorted(names, key=lambda name: (names[name], name))

    def shared_names(self) -> list[str]:
        """Those that every system has."""
        every = [own.values() for own in self._names.values()]
        return [name for name in self.names() if all(name in own for own in every)]

    def of(self, system: str, scores: Sequence[ScoreRecord]) -> dict[str, float]:
        """Rounded, because the runs table shows every digit."""
        own = (score for score in scores if score.system == system)
        values = {self._name(score): round(score.value, 2) for score in own}
        return {name: values[name] for name in self.names(system) if name in values}

    def mean_of(self, family: str, scores: Sequence[ScoreRecord]) -> dict[str, float]:
        """Over its seeds, as the report has it."""
        values = defaultdict(list)
        for score in scores:
            if self._recipe.systems[score.system].family == family:
                values[self._name(score)].append(score.value)
        return {name: round(fmean(values[name]), 2) for name in self.names(family) if values[name]}

    def best(self, scores: Sequence[ScoreRecord]) -> str | None:
        return next(iter(ranked_systems(self._recipe, scores)), None)

    def table(self, scores: Sequence[ScoreRecord]) -> str:
        """A row for each system, the best on validation first."""
        best_first = ranked_systems(self._recipe, scores)
        systems = dict.fromkeys([*best_first, *(score.system for score in scores)])
        values = {system: self.of(system, scores) for system in systems}
        names = [name for name in self.names() if any(name in own for own in values.values())]
        rows = [["system", *(name.removeprefix(FOLDER) for name in names)]]
        for system, own in values.items():
            rows.append([system, *(f"{own[name]:.2f}" if name in own else "-" for name in names)])
        return "\n".join(aligned(rows, 1))

    def _name(self, score: ScoreRecord) -> str | None:
        return self._names.get(score.system, {}).get((score.test_set, score.metric, score.beam))

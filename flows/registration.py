"""`register`: the run's best system enters MLflow's registry, and challenges the champion."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from s2s.errors import InputError
from s2s.flows.system_kinds import KINDS
from s2s.flows.work import Work
from s2s.tasks.engine.destination import Destination
from s2s.tasks.engine.registry import CHAMPION, Registry, Version, download
from s2s.tasks.engine.runs import Registration, RunRecord
from s2s.tasks.scoring.held_out import References, read_references
from s2s.tasks.scoring.protocols import PROTOCOLS
from s2s.tasks.scoring.scored_rows import ScoredRows
from s2s.tasks.scoring.significance import Estimate, difference, estimates
from s2s.tasks.stages.score import ScoreSettings
from s2s.tasks.systems.model import DEFAULT_BEAM, LoadedModel
from s2s.tasks.systems.system import Request
from s2s.tasks.text.reader import read_sources


@dataclass(frozen=True)
class _Judge:
    settings: ScoreSettings

    @property
    def metric(self) -> str:
        return PROTOCOLS[self.settings.protocol].metrics[0]

    def scores(self, models: Sequence[LoadedModel], rows: list[Path]) -> list[Estimate]:
        """Each model decodes as it would be served."""
        how, sources, scored = self.settings, read_sources(rows), []
        references = References(rows, how.protocol, how.text, how.pretokenized)
        for model in models:
            request = Request(DEFAULT_BEAM, model._defaults.decoding, how.pretokenized)
            best = [outputs[0] for outputs in model._texts.decode(sources, request)[0]]
            score = references.score([x.text for x in best], [x.tokenized for x in best])
            scored.append((score[self.metric].value, score[self.metric].tally))
        return estimates(scored, ScoredRows.of(sources, read_references(rows), {}).sources)


def register(work: Work, record: RunRecord, name: str) -> Registration:
    system, destination = _best_system(work, record), Destination.of(work.workspace)
    artifacts = {f"{x.stage}:{x.label}": x.artifact for x in record.stages}
    node = next(
        x for x in work.nodes if (x.stage.name, x.system, x.test_set) == ("score", system, "valid")
    )
    assert isinstance(node.settings, ScoreSettings)
    rows = [work.store.folder(artifacts[x.id]) for x in node.parts("sources")]
    package = artifacts[f"package:{system}"]

    with work.workspace.lock(f"registry-{name}"), tempfile.TemporaryDirectory() as scratch:
        registry, tags = Registry(destination, name), {"s2s.system": system}
        version = registry.add(record.system_runs[system], Path(package).name, tags)
        holder = registry.champion()
        if holder is None:
            wins, reason = True, "there was none"
        elif holder == version:
            wins, reason = True, "it was already"
        elif registry.has_won(version):  # so that moving the alias by hand holds
            wins, reason = False, f"it was once, and version {holder.number} has taken its place"
        else:
            (into := Path(scratch, "model")).mkdir()
            held = download(f"models:/{name}/{holder.number}", destination, into)
            models = [LoadedModel(x) for x in (work.store.folder(package), held)]
            old_rows = registry.kept_rows(holder, Path(scratch))
            wins, reason = _contest(_Judge(node.settings), models, holder, rows, old_rows)
        outcome = f"{name} version {version.number} is {'' if wins else 'not '}the {CHAMPION}"
        if holder != version:
            registry.describe(version, f"At its last contest, {outcome}: {reason}.")
        if wins:
            registry.crown(version)
            registry.keep_rows(version, rows)
    return Registration(
        name=name,
        version=version.number,
        system=system,
        is_champion=wins,
        outcome=f"{outcome}: {reason}",
    )


def _best_system(work: Work, record: RunRecord) -> str:
    """On the validation set. A baseline stands only in a recipe that has nothing else."""
    metric = PROTOCOLS[work.recipe.sections.protocol_of("valid")].metrics[0]
    kinds = {name: x.model.model for name, x in work.recipe.systems.items()}
    scores = [x for x in record.scores if (x.test_set, x.metric) == ("valid", metric)]
    if not (scores := [x for x in scores if kinds[x.system] != "outputs"]):
        raise InputError(f"{work.recipe.place}: there is no model to `register`. Remove that key.")
    return max(scores, key=lambda x: ("decode" in KINDS[kinds[x.system]].sections, x.value)).system


def _contest(
    judge: _Judge, models: list[LoadedModel], holder: Version, rows: list[Path], old: list[Path]
) -> tuple[bool, str]:
    if len({model._system.reads_answers for model in models}) > 1:
        raise InputError("The champion is a model for another task. Give `register` another name.")
    mine, held = judge.scores(models, rows)
    reason = (
        f"its {judge.metric} on the validation set is {mine.value:.2f}, "
        f"and version {holder.number}'s {held.value:.2f}"
    )
    if mine.value <= held.value:
        return False, reason
    # Bad data may have spoilt the validation set too, and would then favour the model it trained.
    if old and any(read(old) != read(rows) for read in (read_sources, read_references)):
        mine, held = judge.scores(models, old)
        if difference([mine], [held]).high < 0:
            return False, (
                f"{reason}, but on the rows where that one won they are "
                f"{mine.value:.2f} and {held.value:.2f}"
            )
    return True, reason

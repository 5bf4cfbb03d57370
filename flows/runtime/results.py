"""What `run` and `plan` answer, as plain values."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from s2s.flows.config.owner import take_name
from s2s.flows.graph.lost_rows import lost_rows
from s2s.flows.graph.needs import needs_of
from s2s.flows.graph.work import Work
from s2s.flows.runtime.picks import picked_trials
from s2s.flows.runtime.shortcuts import link, mirror
from s2s.tasks.engine.mlflow.destination import Destination
from s2s.tasks.engine.runs import RunRecord, Runs, StageRecord
from s2s.tasks.engine.store import UP_TO_DATE, Outcome
from s2s.tasks.stages.package import PACKAGE
from s2s.tasks.stages.report import CLAIMS, PAGE, REPORT, SUMMARY


def already_done(work: Work) -> RunRecord | None:
    """If nothing is stale, the last run that shows this very work, with every stage reused."""
    found = {node: plan.manifest for node, plan in work.forecasts.items() if plan.manifest}
    runs, destination = Runs(work.workspace, work.recipe.name), Destination.of(work.workspace)
    if len(found) < len(work.nodes) or any(runs.unsettled()):
        return None
    stages = [StageRecord.of(node, Outcome(found[node], False, UP_TO_DATE)) for node in found]
    if lost_rows(stages, runs):  # an older run has these rows, but only a new one accepts them
        return None
    pins = _pins(stages)
    for run in runs.newest_first():
        if (
            (pins == _pins(run.stages) if work.is_whole else pins <= _pins(run.stages))
            and (run.status, run.tracking) == ("FINISHED", destination.name)
            and not run.is_collected
            and work.registers_as in (None, run.registration and run.registration.name)
            and destination.still_shows(run.mlflow_runs)
        ):
            take_name(work.recipe, work.workspace)
            for node, manifest in found.items():
                work.store.remember(node, manifest)
            run.stages = stages
            run.set_measurements({node: manifest.result for node, manifest in found.items()})
            run.sweeps = picked_trials(work, run.scores)
            return run
    return None


def _pins(stages: list[StageRecord]) -> set[tuple[str, str, str]]:
    return {(stage.id, stage.key, stage.artifact) for stage in stages}


def link_models(work: Work, record: RunRecord) -> dict[str, Path]:
    """Make `models/RECIPE/SYSTEM` in the workspace hold each of the run's packages."""
    folder = work.store.folder
    packages = {one.label: one.artifact for one in record.stages if one.stage == PACKAGE.name}
    models = {name: folder(packages[name]) for name in packages if name in work.recipe.systems}
    models |= {name: models[one.picked] for name, one in record.sweeps.items() if one.picked}
    with suppress(OSError), work.workspace.lock("models"):  # the workspace may be read-only
        for system, package in models.items():
            mirror(work.workspace.models / record.recipe / system, package)
    return models


def _report(work: Work, record: RunRecord) -> Path | None:
    reports = (stage.artifact for stage in record.stages if stage.stage == REPORT.name)
    return next(map(work.store.folder, reports), None)


def link_report(work: Work, record: RunRecord) -> Path | None:
    """Make `reports/RECIPE` lead to the run's report, if it has one. Returns the page's path."""
    if not (report := _report(work, record)):
        return None
    link(shortcut := work.workspace.reports / record.recipe, report)
    return (shortcut if shortcut.is_symlink() else report) / PAGE


def report_summary(work: Work, record: RunRecord) -> str:
    report = _report(work, record)
    return (report / SUMMARY).read_text("utf-8").rstrip() if report else ""


def run_result(work: Work, record: RunRecord) -> dict[str, Any]:
    """What `s2s run --json` prints. Also links the run's models and report in the workspace."""
    folder, models = work.store.folder, link_models(work, record)
    report = _report(work, record)
    link_report(work, record)
    if registered := record.registration if work.registers_as else None:
        from s2s.flows.runtime.champion import current_status  # imports MLflow

        registered = current_status(work, registered)
    return {
        "run_id": record.run_id,
        "experiment_id": record.experiment_id,
        "recipe": record.recipe,
        "tags": record.tags,
        "stages": [
            stage.model_dump(exclude={"artifact"}) | {"path": str(folder(stage.artifact))}
            for stage in record.stages
        ],
        "models": {system: str(package) for system, package in models.items()},
        "system_runs": record.system_runs,
        "scores": [score.model_dump() for score in record.scores],
        "perplexities": {
            system: perplexity.model_dump(exclude={"metric"})
            for system, perplexity in record.perplexities.items()
        },
        "sweeps": {name: sweep.model_dump() for name, sweep in record.sweeps.items()},
        "report": report and str(report / PAGE),
        "claims": json.loads((report / CLAIMS).read_bytes()) if report else [],
        "registered": registered and registered.model_dump(),
    }


def plan_result(work: Work) -> dict[str, Any]:
    """What `s2s plan --json` prints."""
    stages = [
        {
            "stage": node.stage.name,
            "label": node.label,
            "status": forecast.status,
            "reason": forecast.reason,
            "path": (found := forecast.manifest) and str(work.store.folder(found.artifact)),
            "rows": found and found.result.rows,
            "dropped": found and found.result.dropped,
        }
        for node, forecast in work.forecasts.items()
    ]
    return {"recipe": work.recipe.name, "stages": stages, "needs": needs_of(work)._asdict()}

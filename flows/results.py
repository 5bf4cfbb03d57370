"""What `run` and `plan` answer, as plain values."""

import json
import os
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from s2s.flows.work import Work
from s2s.tasks.engine.progress import tell
from s2s.tasks.engine.runs import RunRecord
from s2s.tasks.stages.package import PACKAGE
from s2s.tasks.stages.report import CLAIMS, PAGE, REPORT, SUMMARY


def link_models(work: Work, record: RunRecord) -> dict[str, Path]:
    """Point `models/RECIPE/SYSTEM` in the workspace at each of the run's packages."""
    folder = work.store.folder
    models = {x.label: folder(x.artifact) for x in record.stages if x.stage == PACKAGE.name}
    for system, package in models.items():
        _link(work.workspace.models / record.recipe / system, package)
    return models


def _report(work: Work, record: RunRecord) -> Path | None:
    return next(
        (work.store.folder(x.artifact) for x in record.stages if x.stage == REPORT.name), None
    )


def report_summary(work: Work, record: RunRecord) -> str:
    report = _report(work, record)
    return (report / SUMMARY).read_text("utf-8").rstrip() if report else ""


def run_result(work: Work, record: RunRecord) -> dict[str, Any]:
    """Also links its models and its report."""
    folder, models = work.store.folder, link_models(work, record)
    if report := _report(work, record):
        _link(work.workspace.reports / record.recipe, report)
    registered = record.registration if work.registers_as else None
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
            system: {"value": x.value, "signature": x.signature}
            for system, x in record.perplexities.items()
        },
        "report": report and str(report / PAGE),
        "claims": json.loads((report / CLAIMS).read_bytes()) if report else [],
        "registered": registered and registered.model_dump(),
    }


def plan_result(work: Work) -> dict[str, Any]:
    stages = []
    for node, forecast in work.forecasts.items():
        found = forecast.manifest
        stages.append(
            {
                "stage": node.stage.name,
                "label": node.label,
                "status": forecast.status,
                "reason": forecast.reason,
                "path": str(work.store.folder(found.artifact)) if found else None,
                "rows": found.result.rows if found else None,
                "dropped": found.result.dropped if found else None,
            }
        )
    return {"recipe": work.recipe.name, "stages": stages}


def _link(link: Path, target: Path) -> None:
    """Relative, so that it survives a move of the workspace."""
    if link.resolve() == target:
        return
    link.parent.mkdir(parents=True, exist_ok=True)
    fresh = link.with_name(f".{uuid.uuid4().hex}")
    with suppress(OSError):  # not every file system has links, and the result gives the true path
        fresh.symlink_to(os.path.relpath(target, link.parent))
        if link.is_dir() and not link.is_symlink():  # a copy of the workspace followed its links
            aside = link.rename(link.with_name(f"{link.name}.before-{fresh.name[1:9]}"))
            tell(f"{link} was a folder and is a link again. The folder is now {aside.name}")
        fresh.replace(link)
    fresh.unlink(missing_ok=True)

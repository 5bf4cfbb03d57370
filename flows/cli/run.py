"""`s2s run` and `s2s plan`."""

import json
import shlex
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from contextlib import redirect_stdout
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, cast

from s2s.flows.cli.arguments import RECIPE_HELP, add_flow_arguments, local_name
from s2s.flows.config.protocols import protocol_for
from s2s.flows.graph.lost_rows import LOST_ROWS
from s2s.flows.graph.needs import needs_of
from s2s.flows.graph.work import Work
from s2s.flows.runtime import preflight
from s2s.flows.runtime.results import already_done, plan_result, run_result
from s2s.flows.runtime.score_table import text_perplexities, text_scores
from s2s.flows.runtime.servers import processes as servers
from s2s.flows.runtime.servers.prefect_access import prefect_api
from s2s.tasks.engine.memory import lasting_objects
from s2s.tasks.engine.mlflow.destination import Destination, runs_page
from s2s.tasks.engine.progress import tell
from s2s.tasks.engine.runs import ScoreRecord
from s2s.tasks.engine.stage import Measurement
from s2s.tasks.engine.workspace import Workspace
from s2s.tasks.stages.report import SUMMARY

_NEEDED_LATER = (
    *("s2s.flows.pipeline", "s2s.flows.runtime.run", "mlflow.store.tracking.sqlalchemy_store"),
    *("s2s.tasks.stages.report.writing", "sacrebleu", "sacremoses", "scipy.special"),
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "STAGE is a name, such as train, or name:label for one instance."
    add = parser.add_argument
    add("recipe", type=local_name, metavar="RECIPE", help=RECIPE_HELP)
    add_flow_arguments(parser)
    add("--until", metavar="STAGE", help="stop after this stage")
    add("--only", metavar="STAGE", help="redo this stage alone; its inputs must be current")
    add("--force", action="append", default=[], metavar="STAGE", help="redo it though current")
    add("--verify", action="store_true", help="read every file again instead of trusting its times")
    add("--json", action="store_true", help="print the result as one JSON object")


def plan(arguments: Namespace) -> None:
    work = Work.of(arguments.recipe, **_options(arguments))
    if arguments.json:
        print(json.dumps(plan_result(work)))
        return
    rows = [(node.id, one.status, one.reason) for node, one in work.forecasts.items()]
    width = max((len(name) for name, _, _ in rows), default=0)
    for name, status, reason in rows:
        print(f"{name:{width}}  {status:7}  {'' if status == 'current' else reason}".rstrip())
    counts = Counter(status for _, status, _ in rows)
    print("\n" + ", ".join(f"{counts[name]} {name}" for name in ("stale", "pending", "current")))
    if needs := str(needs_of(work)):
        print(needs)


def run(arguments: Namespace) -> None:
    work = Work.of(arguments.recipe, **_options(arguments))
    record = already_done(work)
    result = run_result(work, record) if record else _run_flow(work, arguments)
    if result["scores"]:
        for hint in protocol_for(work.recipe, work.recipe.sections.score.protocol).hints():
            tell(hint)
    if arguments.json:
        print(json.dumps(result))
    else:
        _print_result(result, work.workspace)


def _options(arguments: Namespace) -> dict[str, Any]:
    names = "overrides", "workspace", "until", "only", "force", "verify"
    return {name: getattr(arguments, name) for name in names}


def _run_flow(work: Work, arguments: Namespace) -> dict[str, Any]:
    preflight.check(work, arguments.ray)
    work.workspace.create()
    options = _options(arguments)
    options |= {"workspace": str(work.workspace.root), "ray": arguments.ray}
    # Ray and MLflow print notices, which must not stand among the results.
    with prefect_api(work.workspace, None, _import_while_waiting), redirect_stdout(sys.stderr):
        from s2s.flows.pipeline import pipeline
        from s2s.flows.runtime.executor import handing_over
        from s2s.flows.runtime.prefect_internals import flush_logs

        try:
            with handing_over(work):
                return cast(dict[str, Any], pipeline(arguments.recipe, **options))
        finally:
            flush_logs()


@cache
def _import_while_waiting() -> None:
    """These take about as long as the server's start."""
    with lasting_objects():
        for module in _NEEDED_LATER:
            import_module(module)


def _print_result(result: dict[str, Any], workspace: Workspace) -> None:
    counts = Counter(stage["status"] for stage in result["stages"])
    marks = "".join(
        f" ({tag} data)" for tag in ("synthetic", "unofficial") if tag in result["tags"]
    )
    print(f"\n{result['recipe']}{marks}: {counts['ran']} stages ran, {counts['reused']} reused\n")
    if found := result["perplexities"]:
        perplexities = {name: Measurement(metric="perplexity", **found[name]) for name in found}
        print(text_perplexities(perplexities) + "\n")
    if result["scores"]:
        print(text_scores([ScoreRecord(**score) for score in result["scores"]]) + "\n")
    if page := result["report"] and Path(result["report"]):
        if short := page.with_name(SUMMARY).read_text("utf-8"):
            print(short)
        link = workspace.reports / result["recipe"]
        print(f"Report: {link / page.name if link.is_symlink() else page}")
    for system, package in result["models"].items():
        link = workspace.models / result["recipe"] / system
        picked = f" ({result['sweeps'][system]['picked']})" if system in result["sweeps"] else ""
        print(f"Model {system}{picked}: {link if link.is_dir() else package}")
    if loss := result["tags"].get(LOST_ROWS):
        print(loss)
    if result["registered"]:
        print(result["registered"]["outcome"])
        if (champion := workspace.champions / result["registered"]["name"]).is_dir():
            print(f"Champion: {champion}")
    print(f"MLflow run {result['run_id']}")
    destination = Destination.of(workspace)
    if destination.page:
        print(f"  open {runs_page(destination.page, result['experiment_id'])}")
    else:
        page = runs_page(f"http://{servers.HOST}:{servers.MLFLOW_PORT}", result["experiment_id"])
        print(f"  start  s2s ui --workspace {shlex.quote(str(workspace.root))}\n  open   {page}")

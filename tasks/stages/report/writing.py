"""Writes the report's files. Every text in the page is escaped, and the page may load nothing."""

import hashlib
import json
from base64 import b64encode
from math import isnan
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from s2s.tasks.engine.stage import Job
from s2s.tasks.scoring.protocols import direction
from s2s.tasks.scoring.significance import SAMPLES
from s2s.tasks.stages.report import (
    CLAIMS,
    PAGE,
    SUMMARY,
    Row,
    charts,
    data_tables,
    errors,
    examples,
    figures,
    findings,
    marking,
    summary,
    word_accuracy,
)
from s2s.tasks.stages.report.answer import Answer, answer
from s2s.tasks.stages.report.evidence import Evidence
from s2s.tasks.stages.report.settings import ReportSettings
from s2s.tasks.stages.report.standings import Standings
from s2s.tasks.stages.report.word_accuracy import WordAccuracy

_FOLDER = Path(__file__).with_name("page")
_TEMPLATES = Environment(
    loader=FileSystemLoader(_FOLDER),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["fixed"] = lambda n, places=2: "" if isnan(n) else f"{n:,.{places}f}"
_TEMPLATES.filters["on"] = lambda rows, name: [row for row in rows if row["test_set"] == name]
_TEMPLATES.globals |= {
    "wording": summary,
    "figures": figures,
    "direction": direction,
    "BANDS": word_accuracy.BANDS,
    "limits": {
        "samples": SAMPLES,
        "lines": charts.MOST_LINES,
        "rivals": errors.RIVALS,
        "characters": marking.MOST_CHARACTERS,
        "matched_rows": word_accuracy.MOST_ROWS,
        "examples": examples.EXAMPLE_SYSTEMS,
        "heat_maps": examples.HEAT_MAP_SYSTEMS,
    },
}


def write_report(job: Job, settings: ReportSettings) -> None:
    evidence = Evidence(job, settings)
    standings = Standings(evidence)
    words = WordAccuracy(evidence, standings)
    of_scores = (
        findings.scores,
        findings.beams,
        findings.fast,
        findings.published,
        findings.by_length,
    )
    of_data = data_tables.rows, data_tables.lengths, data_tables.overlap, data_tables.curves
    tables = {make.__name__: [*make(evidence)] for make in (*of_scores, *of_data)} | {
        "claims": [*findings.claims(evidence, standings.picks)],
        "ranking": [*standings.ranking()],
        "sweeps": [*standings.sweeps()],
        "word_frequency": [*words.word_frequency()],
    }
    (job.folder / "tables").mkdir()
    for name, rows in tables.items():
        if rows:
            pq.write_table(pa.Table.from_pylist(rows), job.folder / "tables" / f"{name}.parquet")

    opening = answer(evidence, standings, tables, job.run_number)
    details = summary.summary(tables["claims"], tables["beams"], tables["fast"], evidence.test_sets)
    (job.folder / SUMMARY).write_text("\n".join(filter(None, [opening.text(), details])), "utf-8")
    (job.folder / CLAIMS).write_text(json.dumps([*map(summary.for_json, tables["claims"])]))
    (job.folder / PAGE).write_text(_page(evidence, standings, words, opening, tables), "utf-8")


def _page(
    evidence: Evidence,
    standings: Standings,
    words: WordAccuracy,
    opening: Answer,
    tables: dict[str, list[Row]],
) -> str:
    sets, families = evidence.analysed_sets, standings.everyone
    script = (_FOLDER / "tables.js").read_text("utf-8")
    return _TEMPLATES.get_template("page.html").render(
        settings=evidence.settings,
        evidence=evidence,
        standings=standings,
        words=words,
        answer=opening,
        decodes=sorted(evidence.all, key=lambda one: families.index(one.of.family)),
        charts=figures.figures(tables, evidence, families),
        row_lists={name: [*errors.row_lists(evidence, standings, name)] for name in sets},
        examples={
            name: [*examples.examples(evidence, families, name)] for name in evidence.test_sets
        },
        heat_maps=[*examples.heat_maps(evidence, families, sets[0])] if sets else [],
        script=script,
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        **tables,
    )

"""Writes the report's files. Every text in the page is escaped, and the page may load nothing."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import isnan
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from s2s.tasks.engine.stage import Job
from s2s.tasks.scoring.significance import SAMPLES
from s2s.tasks.stages.report import CLAIMS, PAGE, SUMMARY, data_tables, findings, summary
from s2s.tasks.stages.report.charts import Chart, Lines, line_chart
from s2s.tasks.stages.report.evidence import Evidence
from s2s.tasks.stages.report.examples import examples, heat_maps
from s2s.tasks.stages.report.findings import Row
from s2s.tasks.stages.report.settings import ReportSettings

_LEAST_ROWS = 10  # of a band of lengths that is drawn
_MOST_POINTS = 400  # of a curve that is drawn


def write_report(job: Job, settings: ReportSettings) -> None:
    evidence = Evidence(job, settings)
    of_scores = findings.scores, findings.beams, findings.claims, findings.published
    of_data = data_tables.rows, data_tables.lengths, data_tables.overlap, data_tables.curves
    tables = {make.__name__: [*make(evidence)] for make in (*of_scores, findings.by_length)}
    tables |= {make.__name__: [*make(job)] for make in of_data}
    (job.folder / "tables").mkdir()
    for name, rows in tables.items():
        if rows:
            pq.write_table(pa.Table.from_pylist(rows), job.folder / "tables" / f"{name}.parquet")

    sets = evidence.test_sets
    short = summary.summary(tables["claims"], tables["beams"], sets)
    (job.folder / SUMMARY).write_text(short, "utf-8")
    (job.folder / CLAIMS).write_text(
        json.dumps([*map(findings.for_json, tables["claims"])]), "utf-8"
    )

    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["fixed"] = lambda x, places=2: "" if isnan(x) else f"{x:,.{places}f}"
    page = templates.get_template("page.html").render(
        settings=settings,
        is_unofficial=settings.is_unofficial or bool(evidence.odd_sizes),
        has_seeds=len(evidence.all) > len(evidence.first_seeds),
        samples=SAMPLES,
        test_sets=sets,
        wording=summary,
        charts=_charts(tables, evidence),
        examples={name: [*examples(evidence, name)] for name in sets},
        heat_maps=[x for name in sets[:1] for x in heat_maps(evidence, name)],
        **tables,
    )
    (job.folder / PAGE).write_text(page, "utf-8")


def _charts(tables: dict[str, list[Row]], evidence: Evidence) -> dict[str, list[Chart]]:
    names = [*dict.fromkeys(x.of.system for x in (*evidence.first_seeds, *evidence.all))]
    charts: dict[str, list[Chart]] = {"beams": [], "by_length": [], "curves": []}
    sets = evidence.test_sets
    for name in sets[:-1] or sets:
        metric = next(x.main_metric for x in evidence.all if x.of.test_set == name)
        gains = _gains(x for x in tables["beams"] if x["test_set"] == name)
        charts["beams"] += line_chart(
            name, gains, "beam width", f"gain in {metric}", names, "across"
        )
        bands = (x for x in tables["by_length"] if x["test_set"] == name)
        drawn = _lines((x for x in bands if x["rows"] >= _LEAST_ROWS), "most_words")
        charts["by_length"] += line_chart(name, drawn, "source words, at most", metric, names)
    for curve, title in (("train/perplexity", "Training"), ("valid/perplexity", "Validation")):
        lines = _lines((x for x in tables["curves"] if x["curve"] == curve), "step")
        charts["curves"] += line_chart(title, lines, "step", "perplexity", names, "up")
    return charts


def _gains(rows: Iterable[Row]) -> Lines:
    """Over each system's narrowest beam. The scores themselves would lie too far apart."""
    lines = _lines(rows, "beam")
    return {name: [(x, y - points[0][1]) for x, y in points] for name, points in lines.items()}


def _lines(rows: Iterable[Row], across: str) -> Lines:
    lines: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for row in rows:
        lines[row["system"]].append((row[across], row["value"]))
    return {name: _thinned(points) for name, points in lines.items()}


def _thinned(points: Sequence[tuple[float, float]]) -> Sequence[tuple[float, float]]:
    return points[:: len(points) // _MOST_POINTS + 1]

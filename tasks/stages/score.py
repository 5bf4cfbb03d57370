"""Score one decode against its held-out set's references."""

import json
from collections import defaultdict

import numpy as np

from s2s.data_specs.schemas import LISTS
from s2s.data_specs.tables import read_column, read_rows
from s2s.tasks.engine.stage import Job, Measurement, Result, Settings, Stage
from s2s.tasks.scoring.api import Tallied
from s2s.tasks.scoring.held_out import References, read_references
from s2s.tasks.scoring.oracle import oracle
from s2s.tasks.scoring.protocols import EXACT, direction
from s2s.tasks.scoring.scored_rows import ScoredRows
from s2s.tasks.scoring.scripts import countable
from s2s.tasks.stages.decode import LISTS_TABLE
from s2s.tasks.text.reader import Reader, Source, TextSettings, read_sources
from s2s.tasks.text.source_hashes import TrainedOn

OUTPUT_COLUMNS = ("text", "tokenized")


class ScoreSettings(Settings):
    of: str  # the decode's label, so that a downloaded file says what it scores
    protocol: str
    also: tuple[str, ...] = ()  # each adds its main metric, under the protocol's name
    extras: tuple[str, ...] = ()  # the protocol's optional metrics that are installed
    installed: tuple[str, ...] = ()  # optional tokenizers, so that installing one scores again
    by_length: int | None = None  # the width of a band of source lengths
    text: TextSettings
    pretokenized: bool = False


def _build(job: Job, settings: ScoreSettings) -> Result:
    texts, tokenized = (read_column([job.path("outputs")], name) for name in OUTPUT_COLUMNS)
    if not texts:
        job.report.say("no row is left to score")
        return Result(rows=0, dropped=0)

    sources = read_sources(job.paths("sources"))
    rows, facts = _without_trained_on(job, sources, read_references(job.paths("references")))

    def references_for(protocol: str) -> References:
        place = job.parts("references")[0].origin
        found = References(sources, rows, protocol, settings.text, settings.pretokenized, place)
        found.save_if_tokenized(job.folder)
        return found

    references = references_for(settings.protocol)
    protocol, scored = references.protocol, references.scored_rows()
    if bare := len(texts) - len(scored) - facts["left_out"]:
        job.report.say(f"{bare:,} of {len(texts):,} rows have no reference, and are not scored")
    if not scored:
        return Result(rows=0, dropped=0)
    scores = references.score(texts, tokenized, settings.extras)
    if protocol.of_sources:
        scores |= protocol.of_sources(texts, read_column(job.paths("sources"), "source"))
    for other in (name for name in settings.also if name != settings.protocol):
        own = references_for(other)
        scores[other] = own.score(texts, tokenized)[own.protocol.metrics[0]]
    if "exact" in job.inputs:
        exact, its_tokens = (read_column([job.path("exact")], name) for name in OUTPUT_COLUMNS)
        main = protocol.metrics[0]
        scores[main + EXACT] = references.score(exact, its_tokens)[main]
    if "lists" in job.inputs:
        listed = [*read_rows(job.path("lists") / LISTS_TABLE, LISTS.names)]
        best = oracle(
            references.tally(protocol.metrics[0], listed),
            [row[0] for row in listed],
            direction(protocol.metrics[0]),
        )
        how = f"{protocol.metrics[0]} of the n-best outputs that the references would choose"
        scores["oracle"] = Tallied(
            best.value(), f"{how}|{scores[protocol.metrics[0]].signature}", best
        )
    tallies = {name: scores[name].tally for name in (protocol.metrics[0], *scores)}  # main first
    ScoredRows.of(sources, rows, tallies).save(job.folder)
    measured = [
        Measurement(metric=k, value=score.value, signature=score.signature)
        for k, score in scores.items()
    ]
    listing: dict[str, object] = {"of": settings.of, "scores": [dict(score) for score in measured]}

    if width := settings.by_length:
        metric = protocol.metrics[0]
        bands = [
            {
                "tokens": f"{band * width + 1}-{band * width + width}",
                "rows": len(members),
                metric: references.main_score(texts, tokenized, members),
            }
            for band, members in _bands(job, settings, width, scored)
        ]
        listing["by_length"] = bands
        told = (f"{band['tokens']} {band[metric]:.1f} ({band['rows']:,})" for band in bands)
        job.report.say(f"{metric} by source tokens (rows): {', '.join(told)}")
    (job.folder / "scores.json").write_text(json.dumps(listing, indent=1) + "\n", "utf-8")
    return Result(rows=len(texts), dropped=0, scores=measured, facts={**facts})


def _without_trained_on(
    job: Job, sources: list[Source], references: list[list[str]]
) -> tuple[list[list[str]], dict[str, int]]:
    """Rows that a continued model was trained on lose their references, and so are not scored.

    Also gives their number, and that of the system's own training rows among the rest, if known.
    """
    has_reference = is_scored = np.array([bool(row) for row in references])
    for model in map(TrainedOn, job.paths("continued")):
        is_scored = is_scored & ~model.marks(sources)
    facts = {"left_out": int((has_reference & ~is_scored).sum())}
    if "trained_on" not in job.inputs:
        facts["trained_on"] = 0
    elif (own := TrainedOn(job.path("trained_on"))).is_complete:
        facts["trained_on"] = int((own.marks(sources) & is_scored).sum())
    if facts["left_out"]:
        job.report.say(
            f"{facts['left_out']:,} rows are left out: a continued model was trained on them"
        )
    return [
        row if is_kept else [] for row, is_kept in zip(references, is_scored, strict=True)
    ], facts


def _bands(
    job: Job, settings: ScoreSettings, width: int, rows: list[int]
) -> list[tuple[int, list[int]]]:
    """The rows of each band that has any. An empty source is in the first."""
    reader, bands = Reader(settings.text.for_scoring(), settings.pretokenized), defaultdict(list)
    sources = read_column(job.paths("sources"), "source")
    tokenized = countable([" ".join(reader.source(Source(text)).words) for text in sources])
    for row in rows:
        bands[tokenized[row].count(" ") // width].append(row)
    return sorted(bands.items())


SCORE = Stage("score", 4, _build, shown_in="outputs")

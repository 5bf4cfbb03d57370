"""Run one packaged system over one held-out set's sources, at one beam width."""

import time
from math import nan
from statistics import fmean

from s2s.data_specs.formats.lines import write_lines
from s2s.data_specs.schemas import ATTENTION, LISTS, OUTPUTS
from s2s.data_specs.tables import TableWriter
from s2s.tasks.engine.cores import torch_threads
from s2s.tasks.engine.stage import Job, Result, Settings, Stage
from s2s.tasks.systems.api import Decoding, Request, retokenized
from s2s.tasks.systems.loading.whole_texts import WholeTexts
from s2s.tasks.text.reader import TextSettings, read_sources

ATTENTION_TABLE = "_attention"
LISTS_TABLE = "_lists"


class DecodeSettings(Settings):
    beam: int
    decoding: Decoding
    pretokenized: bool = False
    keep_attention: int = 0
    keep_lists: int = 0  # of so many outputs each
    scored_as: TextSettings | None = None  # set if the system's own tokens are not the references'


def _build(job: Job, settings: DecodeSettings) -> Result:
    system = WholeTexts(job.path("system"))
    sources = read_sources(job.paths("sources"))
    request = Request(
        settings.beam,
        settings.decoding,
        settings.pretokenized,
        n_best=settings.keep_lists or 1,
        keep_attention=settings.keep_attention,
        advance=lambda done: job.report.advance(done, len(sources)),
    )
    started = time.perf_counter()
    lists, cut = system.decode(sources, request)
    seconds = time.perf_counter() - started
    if settings.scored_as:
        lists = retokenized(lists, settings.scored_as, settings.pretokenized)
    if cut:
        job.report.say(f"{len(cut):,} long sources were cut, the first in row {cut[0] + 1}")

    best = [outputs[0] for outputs in lists]
    table = TableWriter(job.folder, OUTPUTS)
    table.write_rows(
        (output.text, output.tokenized, output.features.get("log_prob", nan), output.score)
        for output in best
    )
    table.write_if_empty()
    TableWriter(job.folder / ATTENTION_TABLE, ATTENTION).write_rows(
        (row, *output._attention) for row, output in enumerate(best) if output._attention
    )
    if settings.keep_lists:
        TableWriter(job.folder / LISTS_TABLE, LISTS).write_rows(
            (row, output.text, output.tokenized)
            for row, outputs in enumerate(lists)
            for output in outputs
        )
    write_lines(job.folder / "outputs.txt", (output.text for output in best))
    write_lines(job.folder / "tokenized.txt", (output.tokenized for output in best))
    facts: dict[str, float | str] = {
        "sentences_per_second": len(best) / seconds,
        "threads": torch_threads(),
    }
    if cut:
        facts["cut_sources"] = len(cut)
    if best and "log_prob" in best[0].features:
        facts["mean_log_prob"] = fmean(output.features["log_prob"] for output in best)
    return Result(outputs=table.digests, rows=table.rows, dropped=0, facts=facts)


DECODE = Stage("decode", 1, _build, shown_in="outputs", gpus=lambda settings: 1)

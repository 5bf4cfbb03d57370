"""The scoring protocols by name, and the public `score`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import cast

import numpy as np

from s2s.data_specs.formats.lines import as_lines
from s2s.data_specs.languages import language_code
from s2s.errors import InputError
from s2s.plugins import Catalog, require
from s2s.tasks.scoring.api import Protocol, ReferenceLists, Score, Tallied, Texts, without_blanks
from s2s.tasks.scoring.bleu import MULTI_BLEU, SACREBLEU
from s2s.tasks.scoring.language_checks import check_language, check_letters, check_without_language
from s2s.tasks.scoring.metric import METRICS, Metric
from s2s.tasks.scoring.questions import QUESTIONS, pool_by_source
from s2s.tasks.scoring.rouge import DUC, GIGAWORD
from s2s.tasks.scoring.rouge_any import ROUGE
from s2s.tasks.scoring.scripts import is_beyond_ascii
from s2s.tasks.scoring.tally import PLUGIN, Tally
from s2s.tasks.text.reader import Source
from s2s.tasks.text.sources import Given, as_source

_BUILT_IN = {
    "multi-bleu": MULTI_BLEU,
    "sacrebleu": SACREBLEU,
    "rouge": ROUGE,
    "gigaword": GIGAWORD,
    "duc": DUC,
    "questions": QUESTIONS,
}
EXACT = "-exact"
"""It ends the name of a metric for the exact search, which stands beside that of `decode.fast`."""

_TAKEN = {"perplexity", "oracle", "copied"} | {
    name for one in _BUILT_IN.values() for name in (*one.metrics, *one.traits, *one.extras)
}


def _of_metric(name: str, metric: Metric) -> Protocol:
    """A metric is a protocol of the same name."""
    (title,) = METRICS.plugins(name) or {name}

    def scorer(
        outputs: Texts, references: ReferenceLists, sources: list[Source] | None = None
    ) -> dict[str, Tallied]:
        rows = [[*row] for row in references]
        counts = np.array(metric.statistics([*outputs], rows, sources), float)
        if counts.shape[:-1] != (len(outputs),) or not np.isfinite(counts).all():
            raise InputError(
                f"The metric `{name}` must give a row of finite numbers for each output."
            )
        tally, how = Tally(PLUGIN + name, counts), metric.signature(rows)
        if not np.isfinite(tally.value()):
            raise InputError(f"The metric `{name}` is {tally.value()} here. Correct its `value`.")
        return {name: Tallied(tally.value(), f"{title}|{how}" if how else title, tally)}

    def form_for(language: str | None, references: Texts) -> Protocol:
        form = metric.form_for(language, references) if metric.form_for else metric
        return _of_metric(name, form)

    return Protocol(
        scorer,
        metrics=(name,),
        reads_tokens=False,
        reads_sources=True,
        needs=metric.needs,
        form_for=form_for,
        languages=frozenset({"en"}) if metric.english_only else None,
        cannot_read=lambda lines: metric.english_only and is_beyond_ascii(lines),
    )


def _of_plugin(name: str, found: object) -> Protocol:
    metric = require(found, Metric)
    if name in _TAKEN:
        raise TypeError("a built-in metric has that name")
    return _of_metric(name, metric)


class _Protocols(Catalog[Protocol]):
    """It lists the built-in metrics too, and takes those from their own catalog."""

    def __getitem__(self, name: str) -> Protocol:
        if name in METRICS.built_in:
            return _of_metric(name, METRICS[name])
        return super().__getitem__(name)


PROTOCOLS = _Protocols("s2s.metrics", _BUILT_IN | dict.fromkeys(METRICS.built_in, ""), _of_plugin)


def direction(metric: str) -> int:
    """1 if higher is better, and otherwise -1."""
    metric = metric if metric in METRICS else metric.removesuffix(EXACT)
    found = None if metric in _TAKEN or metric in _BUILT_IN else METRICS.get(metric)
    return -1 if metric == "repeats" or (found and not found.higher_is_better) else 1


def find(name: str, *, pooled: bool) -> Protocol:
    """`pooled` says that sources are given, which a metric reads and a protocol pools by."""
    if name not in PROTOCOLS:
        raise InputError(f"{name!r} is not a protocol. Use one of: {', '.join(PROTOCOLS)}.")
    protocol = PROTOCOLS[name]
    if protocol.needs and not pooled:
        what = "context and answer" if protocol.needs == "answers" else "source"
        raise InputError(
            f"`{name}` needs each output's {what}. Give --source (in Python, `sources`)."
        )
    found = protocol.pooled if pooled and not protocol.reads_sources else protocol
    if found is None:
        able = " or ".join(other for other, one in _BUILT_IN.items() if one.pooled)
        raise InputError(
            f"{name} does not pool rows by source; only {able} does. "
            "Leave out --source (in Python, `sources`)."
        )
    return found


def score(
    protocol: str,
    outputs: Iterable[str],
    *references: Iterable[str],
    sources: Iterable[Given] | None = None,
    language: str | None = None,
) -> dict[str, Score]:
    """Score `outputs` as the protocol's official scorer does. Returns a score for each metric.

    Each further argument is a set of references, with one line for each output. With `sources`,
    also one for each output, `questions` pools the rows that share a source. Some metrics need
    them, as a model takes them. An optional metric is left out if what it needs is not installed.
    `language` is the outputs', such as "zh", and decides what a word is.
    """
    outputs = as_lines(outputs, "the outputs")
    sets = [as_lines(lines, "each set of references") for lines in references]
    for lines in sets:
        if len(lines) != len(outputs):
            raise InputError(
                f"There are {len(outputs)} outputs but a set of {len(lines)} references. "
                "Give one line in each set for each output."
            )
    if not (outputs and sets):
        raise InputError("There is nothing to score. Give outputs and a set of references.")
    if sources is not None:
        if isinstance(sources, str | Mapping):
            raise InputError("Give the sources as a list of strings, or of contexts with answers.")
        sources = [*sources]
        if len(sources) != len(outputs):
            raise InputError(
                f"There are {len(outputs)} outputs but {len(sources)} sources. "
                "Give one source for each output."
            )
    texts = [("The outputs", outputs)]
    texts += [(f"Set {number} of references", lines) for number, lines in enumerate(sets, 1)]
    return score_texts(protocol, texts, sources, language)[1]


def score_texts(
    name: str,
    texts: Sequence[tuple[str, Texts]],
    sources: Sequence[Given] | None,
    language: str | None,
    sources_place: str = "Source ",
) -> tuple[Protocol, dict[str, Score]]:
    """`texts` are the outputs and then each set of references, with what messages call them.

    A message calls a source by `sources_place` and its number. Returns the form of the protocol
    that was used, and its scores.
    """
    protocol = find(name, pooled=sources is not None)
    (outputs_place, outputs), *sets = texts
    references = [line for _, lines in sets for line in lines]
    if not without_blanks(references):
        raise InputError(f"{sets[0][0]}: every line is blank. Give a reference for each output.")
    if language is None:
        for place, lines in texts:
            check_without_language(name, protocol, lines, place)
    else:
        try:
            language = language_code(str(language))
        except ValueError as error:
            raise InputError(f"{error}.") from None
        check_language(name, protocol, language, outputs_place)
        for place, lines in sets:  # outputs in a wrong script have earned their low score
            check_letters(name, protocol, lines, place)
    protocol = protocol.for_language(language, references)
    by_row: ReferenceLists = list(zip(*(lines for _, lines in sets), strict=True))
    read = None
    if sources is not None and protocol.needs == "answers":
        read = [
            as_source(given, True, f"{sources_place}{number}", f"`{name}`")
            for number, given in enumerate(sources, 1)
        ]
    elif sources is not None:
        plain = as_lines(cast("Texts", sources), "the sources")
        if protocol.reads_sources:
            read = [*map(Source, plain)]
        else:
            outputs, by_row = pool_by_source(outputs, by_row, plain)
    found = protocol.measure(outputs, by_row, protocol.available_extras(), read)
    return protocol, {metric: Score(one.value, one.signature) for metric, one in found.items()}

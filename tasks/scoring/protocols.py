"""The scoring protocols by name, and the public `score`."""

from collections.abc import Iterable, Sequence

from s2s.data_specs.formats.lines import as_lines
from s2s.errors import InputError
from s2s.tasks.scoring.bleu import MULTI_BLEU, SACREBLEU
from s2s.tasks.scoring.protocol import Protocol, Score
from s2s.tasks.scoring.questions import QUESTIONS, pool_by_source
from s2s.tasks.scoring.rouge import DUC, GIGAWORD

PROTOCOLS = {
    "multi-bleu": MULTI_BLEU,
    "sacrebleu": SACREBLEU,
    "gigaword": GIGAWORD,
    "duc": DUC,
    "questions": QUESTIONS,
}


def find(name: str, *, pooled: bool) -> Protocol:
    if name not in PROTOCOLS:
        raise InputError(f"{name!r} is not a protocol. Use one of: {', '.join(PROTOCOLS)}.")
    found = PROTOCOLS[name].pooled if pooled else PROTOCOLS[name]
    if found is None:
        able = " or ".join(other for other, one in PROTOCOLS.items() if one.pooled)
        raise InputError(
            f"{name} does not pool rows by source; only {able} does. "
            "Leave out --source (in Python, `sources`)."
        )
    return found


def score(
    protocol: str,
    outputs: Iterable[str],
    *references: Iterable[str],
    sources: Iterable[str] | None = None,
) -> dict[str, Score]:
    """Score `outputs` as the protocol's official scorer does. Returns a score for each metric.

    Each further argument is a set of references, with one line for each output. With `sources`,
    also one for each output, `questions` pools the rows that share a source. An optional metric
    is left out if what it needs is not installed.
    """
    chosen = find(protocol, pooled=sources is not None)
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
    by_row: Sequence[Sequence[str]] = list(zip(*sets, strict=True))
    if sources is not None:
        sources = as_lines(sources, "the sources")
        if len(sources) != len(outputs):
            raise InputError(
                f"There are {len(outputs)} outputs but {len(sources)} sources. "
                "Give one source for each output."
            )
        outputs, by_row = pool_by_source(outputs, by_row, sources)
    found = chosen.measure_all(outputs, by_row, chosen.available_extras())
    return {metric: Score(x.value, x.signature) for metric, x in found.items()}

"""Transformers' search, under s2s's width, length penalty and limits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from s2s.tasks.systems.pretrained.engine import transformers
from s2s.tasks.systems.pretrained.network import IGNORED, summed, target_log_probs

_SCORED_POSITIONS = 1024  # of targets at once; each holds a score for every token


class Hypothesis(NamedTuple):
    ids: list[int]  # with the end symbol
    log_prob: float


@dataclass(frozen=True)
class Rules:
    """What either engine's search is asked for."""

    beam: int
    count: int  # of outputs for each source
    length_penalty: float
    end: int
    barred: list[int]


@dataclass(frozen=True)
class _Limits:
    """Ends each output at its own limit, so that its batch has no say in it."""

    limits: Tensor  # (batch,)
    end: int

    def __call__(self, ids: Tensor, scores: Tensor) -> Tensor:
        must_end = (ids.shape[1] > self.limits).repeat_interleave(len(ids) // len(self.limits))
        is_other = torch.arange(scores.shape[1], device=scores.device) != self.end
        return scores.masked_fill(must_end.unsqueeze(1) & is_other, -torch.inf)


def search(
    model: Any, rows: list[list[int]], limits: list[int], rules: Rules
) -> list[list[Hypothesis]]:
    """Each row's outputs, best first. A limit does not count the end symbol."""
    source, is_read = _padded(model, rows)
    beams = {"length_penalty": rules.length_penalty, "early_stopping": True}
    end, count = rules.end, rules.count
    ending = _Limits(torch.tensor(limits).to(model.device), end)
    found = model.generate(
        input_ids=source,
        attention_mask=is_read.long(),
        num_beams=rules.beam,
        num_return_sequences=count,
        do_sample=False,
        max_new_tokens=max(limits) + 1,
        suppress_tokens=rules.barred,
        logits_processor=transformers.LogitsProcessorList([ending]),
        **(beams if rules.beam > 1 else {}),
    )
    targets = [[*row[: [*row, end].index(end)], end] for row in found[:, 1:].tolist()]
    # A second pass gives the log-probabilities. The search would keep every step's scores.
    flat = scored(model, [row for row in rows for _ in range(count)], targets)
    return [flat[start : start + count] for start in range(0, len(flat), count)]


def scored(model: Any, rows: list[list[int]], targets: list[list[int]]) -> list[Hypothesis]:
    log_probs: dict[int, float] = {}
    for batch in by_length(range(len(rows)), targets, len(rows), _SCORED_POSITIONS):
        labels, is_label = _padded(model, [targets[index] for index in batch])
        labels = labels.masked_fill(~is_label, IGNORED)
        found = target_log_probs(model, *_padded(model, [rows[x] for x in batch]), labels)
        if model.generation_config.forced_bos_token_id is not None:
            labels[:, 0] = IGNORED  # the search has no choice there
        log_probs |= zip(batch, summed(found, labels).tolist(), strict=True)
    return [Hypothesis(target, log_probs[index]) for index, target in enumerate(targets)]


def by_length(
    indexes: Sequence[int], rows: list[list[int]], size: int, positions: int
) -> Iterator[list[int]]:
    """Batches of rows of like length, the longest first."""
    order, start = sorted(indexes, key=lambda index: -len(rows[index])), 0
    while start < len(order):
        count = max(1, min(size, positions // len(rows[order[start]])))
        yield order[start : start + count]
        start += count


def _padded(model: Any, rows: list[list[int]]) -> tuple[Tensor, Tensor]:
    ids = pad_sequence([torch.tensor(row) for row in rows], True, -1).to(model.device)
    return ids.masked_fill(ids < 0, model.generation_config.pad_token_id), ids >= 0

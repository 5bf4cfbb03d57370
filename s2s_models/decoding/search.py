"""The one search. Greedy decoding is its width 1.

Each step extends every hypothesis by every word and keeps the `width` best. One that ends leaves
the beam for the finished list (Sutskever 2014, section 3.2), and with `shrink_beam` its place is
not filled again. A sentence leaves the batch as soon as no live hypothesis could still enter its
n-best list, so stopping never changes the result.

The beam is kept on the host. A GPU sends it each row's best words, which is a step's one wait.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor

from s2s.s2s_models.batches import Batch
from s2s.s2s_models.decoding.hooks import Forbid, Hook, Prefixes
from s2s.s2s_models.fast import kernels
from s2s.s2s_models.fast.linear import fixed_weights
from s2s.s2s_models.interface import Model
from s2s.s2s_models.settings import END, PAD, START, SearchSettings


@dataclass(frozen=True)
class Hypothesis:
    tokens: list[int]  # extended ids, without END
    log_prob: float  # the model's, END included
    score: float  # what ranks it: with the hooks' changes, and normalised for length
    attention: Tensor | None = None  # (tokens + 1, source), if asked for and the model has it


class _Beam(NamedTuple):
    """Hypotheses in rows, grouped by sentence."""

    tokens: Tensor  # (rows, length)
    scores: Tensor  # (rows,); -inf where the row holds none
    log_probs: Tensor  # (rows,)
    # (rows, length), if attention is kept: for each token, the row of its step that chose it.
    # Carrying the attention itself along would take time in the cube of the length.
    backpointers: Tensor | None

    def take(self, rows: Tensor) -> "_Beam":
        backpointers = None if self.backpointers is None else self.backpointers[rows]
        return _Beam(self.tokens[rows], self.scores[rows], self.log_probs[rows], backpointers)


@torch.inference_mode()
@fixed_weights()
def search(
    model: Model[Any],
    batch: Batch,
    width: int,
    settings: SearchSettings,
    n_best: int = 1,
    hooks: Sequence[Hook] = (),
    keep_attention: bool = False,
) -> list[list[Hypothesis]]:
    """Up to `n_best` hypotheses for each sentence, best first. `model` must be in eval mode."""
    to_device = partial(Tensor.to, device=batch.source.device, non_blocking=True)
    words = (batch.source_lengths - 1).double()
    limits = (words * settings.max_length_ratio).long() + settings.max_length_extra
    if settings.fixed_length:
        limits.fill_(settings.fixed_length)
        hooks = [*hooks, Forbid([END])]
    finished = _Finished(batch, settings, n_best, sum(hook.most_gain for hook in hooks))
    sentences, zeros = torch.arange(len(batch)), torch.zeros(len(batch), dtype=torch.float64)
    beam = _Beam(sentences.new_empty(len(batch), 0), zeros, zeros, None)
    state, previous = model.encode(batch), torch.full_like(sentences, START)
    places, attention = torch.full_like(sentences, width), list[Tensor]()

    while True:
        step = model.step(to_device(previous), state)
        owners = sentences.repeat_interleave(len(previous) // len(sentences))
        logits = step.logits.float()
        scores = logits.clone() if hooks else logits
        if hooks:
            tokens, totals, rows = map(to_device, (beam.tokens, beam.scores, owners))
            for hook in hooks:
                hook.adjust(scores, Prefixes(tokens, totals, rows, batch))
        must_end = to_device(limits[owners] <= beam.tokens.shape[1])
        wanted = [step.attention] if keep_attention and step.attention is not None else []
        best = _best_words(logits, scores, width, must_end)
        chosen, totals, log_probs, *weights = _on_host(*best, *wanted)
        candidates = _Candidates(chosen.long(), totals, log_probs)
        attention += weights
        if settings.merge and model.context is not None:
            prefixes = Prefixes(beam.tokens, beam.scores, owners, batch)
            _merge(candidates, prefixes, model.context, hooks)
        beam, parents = _extend(beam, candidates, bool(attention), len(sentences), width)

        each = len(parents) // len(sentences)  # under `width` while there are too few words
        is_surplus = torch.arange(each) >= places[sentences].unsqueeze(1)
        beam.scores.masked_fill_(is_surplus.flatten(), -torch.inf)
        has_ended = (beam.tokens[:, -1] == END) & beam.scores.isfinite()
        if settings.shrink_beam:
            places[sentences] -= has_ended.view(-1, each).sum(1)
        finished.add(beam, has_ended, sentences.repeat_interleave(each), attention)
        beam.scores.masked_fill_(has_ended, -torch.inf)

        best_live = beam.scores.view(-1, each).amax(1)
        is_open = finished.could_improve(sentences, best_live, beam.tokens.shape[1], limits)
        kept = is_open.nonzero().squeeze(1)
        if len(kept) == 0:
            return finished.lists
        if len(kept) == len(sentences):
            state = step.state.select(to_device(parents))
        else:
            rows = is_open.repeat_interleave(each).nonzero().squeeze(1)
            beam, sentences = beam.take(rows), sentences[kept]
            state = step.state.select(to_device(parents[rows]), to_device(kept))
        previous = beam.tokens[:, -1]


class _Candidates(NamedTuple):
    """Each row's best next words; all (rows, count)."""

    words: Tensor
    scores: Tensor
    log_probs: Tensor


def _on_host(*tables: Tensor) -> list[Tensor]:
    """Copies of tables with equally many rows, in one transfer. Ids are exact as floats."""
    widths = [table.shape[1] for table in tables]
    return [part.contiguous() for part in torch.cat(tables, 1).cpu().split(widths, 1)]


def _best_words(logits: Tensor, scores: Tensor, count: int, must_end: Tensor) -> _Candidates:
    """Choose on the raw `scores`, which may be `logits`, and normalise only what was chosen."""
    symbols = logits[:, : END + 1].clone()
    scores[:, PAD] = scores[:, START] = -torch.inf
    best, words = kernels.top(scores, min(count, scores.shape[1]))

    # The length limit outranks a hook, and so does having no word left.
    must_end = (must_end | best[:, 0].isinf()).unsqueeze(1)
    ending = torch.full_like(best, -torch.inf)
    ending[:, 0] = torch.where(scores[:, END].isfinite(), scores[:, END], symbols[:, END])
    best, words = torch.where(must_end, ending, best), words.masked_fill(must_end, END)

    logits[:, : END + 1] = symbols
    chosen, log_total = logits.gather(1, words), kernels.log_total_(logits)
    return _Candidates(words, best - log_total, chosen - log_total)


def _merge(
    candidates: _Candidates, prefixes: Prefixes, context: int, hooks: Sequence[Hook]
) -> None:
    """Of the extensions that neither the model nor a hook can tell apart, drop all but the best."""
    tokens, rows = prefixes.tokens, len(candidates.words)
    recent = tokens[:, max(0, tokens.shape[1] - context + 1) :]
    past = [prefixes.sentences.unsqueeze(1), recent, *(hook.memory(tokens) for hook in hooks)]
    _, histories = torch.cat(past, 1).unique(dim=0, return_inverse=True)
    states = (candidates.words * rows + histories.unsqueeze(1)).flatten()
    totals = (prefixes.scores.unsqueeze(1) + candidates.scores).flatten()
    order = totals.argsort(descending=True, stable=True)
    order = order[states[order].argsort(stable=True)]
    is_beaten = states[order[1:]] == states[order[:-1]]
    candidates.scores.view(-1)[order[1:][is_beaten]] = -torch.inf


def _extend(
    beam: _Beam, candidates: _Candidates, keeps_backpointers: bool, sentences: int, width: int
) -> tuple[_Beam, Tensor]:
    """Each sentence's `width` best extensions, and the row that each one grew from."""
    totals = (beam.scores.unsqueeze(1) + candidates.scores).view(sentences, -1)
    scores, chosen = totals.topk(min(width, totals.shape[1]), 1)
    starts = torch.arange(sentences).unsqueeze(1) * totals.shape[1]
    chosen = (chosen + starts).flatten()
    parents = chosen // candidates.words.shape[1]
    earlier = [] if beam.backpointers is None else [beam.backpointers[parents]]
    extended = _Beam(
        torch.cat([beam.tokens[parents], candidates.words.flatten()[chosen, None]], 1),
        scores.flatten(),
        beam.log_probs[parents] + candidates.log_probs.flatten()[chosen],
        torch.cat([*earlier, parents.unsqueeze(1)], 1) if keeps_backpointers else None,
    )
    return extended, parents


class _Finished:
    """Each sentence's n-best list so far."""

    def __init__(self, batch: Batch, settings: SearchSettings, n_best: int, gain: float) -> None:
        self.lists: list[list[Hypothesis]] = [[] for _ in range(len(batch))]
        self._source_lengths = batch.source_lengths.tolist()
        self._penalty, self._n_best, self._gain = settings.length_penalty, n_best, gain
        self._to_beat = [-math.inf] * len(batch)

    def add(self, beam: _Beam, is_new: Tensor, owners: Tensor, steps: list[Tensor]) -> None:
        """`steps` holds each step's attention, if that is kept."""
        rows = is_new.nonzero().squeeze(1)
        if len(rows) == 0:
            return
        new = beam.take(rows)
        scores = (new.scores / new.tokens.shape[1] ** self._penalty).tolist()
        tokens, log_probs = new.tokens[:, :-1].tolist(), new.log_probs.tolist()
        for row, sentence in enumerate(owners[rows].tolist()):
            if scores[row] <= self._to_beat[sentence]:
                continue
            attention = None
            if new.backpointers is not None:
                path = new.backpointers[row].tolist()
                own = [step[at] for step, at in zip(steps, path, strict=True)]
                attention = torch.stack(own)[:, : self._source_lengths[sentence]]
            best = self.lists[sentence]
            best.append(Hypothesis(tokens[row], log_probs[row], scores[row], attention))
            best.sort(key=lambda hypothesis: -hypothesis.score)
            del best[self._n_best :]
            if len(best) == self._n_best:
                self._to_beat[sentence] = best[-1].score

    def could_improve(
        self, sentences: Tensor, best_live: Tensor, length: int, limits: Tensor
    ) -> Tensor:
        """Whether each sentence's best live hypothesis might yet enter its list."""
        longest = (limits[sentences] + 1).double()
        total = best_live + self._gain * (longest - length)
        # A negative total does best spread over the most words, and a positive one the fewest.
        best_length = torch.where(total < 0, longest, length + 1)
        return total / best_length**self._penalty > best_live.new_tensor(self._to_beat)[sentences]

"""The search: left to right with a beam for each source position, and its n best paths."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from math import inf
from typing import NamedTuple

from s2s.s2s_models.settings import END
from s2s.tasks.systems.language_model import Context, LanguageModel

_MARGIN = 12.0  # a hypothesis so far behind its stack's best is not even kept for the lists


class Option(NamedTuple):
    """One way to render some source words."""

    covers: int
    words: tuple[str, ...]
    ids: tuple[int, ...]
    features: tuple[float, ...]
    score: float  # weighted, without the language model's, whose weight is 1


_ENDING = Option(0, (), (END,), (), 0.0)


class Path(NamedTuple):
    score: float
    log_prob: float  # the language model's
    options: tuple[Option, ...]


@dataclass(slots=True, repr=False)  # it would spell out every path to the node
class _Node:
    """Hypotheses that every continuation scores alike."""

    score: float
    arrivals: list[tuple["_Node", Option, float]] = field(default_factory=list)


def best_paths(
    options: Sequence[Sequence[Option]],
    model: LanguageModel,
    beam: int,
    length: int | None = None,
    margin: float = _MARGIN,
) -> Iterator[Path]:
    """Best first. `options` are by the position where they start.

    With a `length`, each number of words written has its own beam, and paths have the most words
    up to that.
    """
    read = cache(model.read)
    stacks: list[dict[int, dict[Context, _Node]]] = [
        defaultdict(dict) for _ in range(len(options) + 1)
    ]
    floors: list[dict[int, float]] = [defaultdict(lambda: -inf) for _ in stacks]
    stacks[0][0][model.start] = _Node(0.0)
    for position, starting in enumerate(options):
        for written, stack in stacks[position].items():
            kept = heapq.nlargest(beam, stack.items(), key=lambda item: item[1].score)
            for option in starting:
                size, end = written + len(option.ids) if length else 0, position + option.covers
                if size > (length or 0):
                    continue
                floor = floors[end][size]
                for context, node in kept:
                    if (score := node.score + option.score) < floor:
                        break
                    log_prob, after = read(context, option.ids)
                    if (score := score + log_prob) >= floor:
                        reached = stacks[end][size].setdefault(after, _Node(score))
                        reached.score, floor = max(reached.score, score), max(floor, score - margin)
                        reached.arrivals.append((node, option, log_prob))
                floors[end][size] = floor
    last = stacks[-1][max(stacks[-1])]
    ends = [(node, _ENDING, read(context, (END,))[0]) for context, node in last.items()]
    return _backwards(_Node(0.0, ends))


def _backwards(end: _Node) -> Iterator[Path]:
    """A*, which is exact since each node knows the best way to it.

    Paths are ranked by what they lose against the best, to which a best arrival adds exactly 0.
    Their sums would differ by rounding, and lead through every one of countless tied paths.
    """
    order = count(0, -1)  # among equals the newest goes on, so that ties do not spread out
    queue: list[tuple[float, int, _Node, int, Path, float]] = []

    def offer(node: _Node, rank: int, rest: Path, lost: float) -> None:
        """An arrival waits until the next better one has been taken."""
        if rank == 0:
            node.arrivals.sort(key=_worth, reverse=True)
        if rank < len(node.arrivals):
            loss = lost + (_worth(node.arrivals[0]) - _worth(node.arrivals[rank]))
            heapq.heappush(queue, (loss, next(order), node, rank, rest, lost))

    offer(end, 0, Path(0.0, 0.0, ()), 0.0)
    while queue:
        loss, _, node, rank, rest, lost = heapq.heappop(queue)
        offer(node, rank + 1, rest, lost)
        before, option, log_prob = node.arrivals[rank]
        options = () if node is end else (option, *rest.options)
        path = Path(rest.score + option.score + log_prob, rest.log_prob + log_prob, options)
        if before.arrivals:
            offer(before, 0, path, loss)
        else:
            yield path


def _worth(arrival: tuple[_Node, Option, float]) -> float:
    return arrival[0].score + arrival[1].score + arrival[2]

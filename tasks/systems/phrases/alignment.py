"""Word alignment: IBM Model 1 in each direction, merged by grow-diag-final-and."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from s2s.s2s_models.ragged import Ragged

Links = set[tuple[int, int]]
"""Each a source's position and a target's."""

NO_WORD = 0  # the id of what an unaligned word comes from
_ITERATIONS = 8
# Model 1 cannot tell a word's occurrences apart. These are the fixed priors of Dyer et al. 2013.
_NO_WORD_SHARE, _TENSION = 0.08, 4.0
_IDENTICAL = 10.0  # times as likely beforehand
_NEIGHBOURS = [(-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)]


def align(sources: Ragged, targets: Ragged) -> Iterator[Links]:
    """Each pair's links. Both sides have one vocabulary, so that identical words can be seen."""
    of_targets, of_sources = origins(sources, targets).tolist(), origins(targets, sources).tolist()
    spans = zip(pairwise(sources.offsets.tolist()), pairwise(targets.offsets.tolist()), strict=True)
    for source, target in spans:
        forward = {(i, j) for j, i in enumerate(of_targets[slice(*target)]) if i >= 0}
        backward = {(i, j) for i, j in enumerate(of_sources[slice(*source)]) if j >= 0}
        yield merged(forward, backward)


def origins(given: Ragged, made: Ragged, iterations: int = _ITERATIONS) -> NDArray[np.int64]:
    """For each of `made`'s words, the position in `given` that likeliest made it, or -1."""
    pair = np.repeat(np.arange(len(made)), np.diff(made.offsets))
    choices = np.diff(given.offsets)[pair] + 1
    # A cell is one word of `made` with one choice. The choice of no word comes first.
    starts, word = np.cumsum(choices) - choices, np.repeat(np.arange(len(pair)), choices)
    position = np.arange(len(word)) - starts[word] - 1
    makers = np.where(position < 0, NO_WORD, given.ids[given.offsets[pair][word] + position])

    along = (np.arange(len(pair)) - made.offsets[pair] + 0.5) / np.diff(made.offsets)[pair]
    prior = np.exp(-_TENSION * np.abs((position + 0.5) / (choices - 1)[word] - along[word]))
    prior[starts] = 0
    prior *= (1 - _NO_WORD_SHARE) / np.add.reduceat(prior, starts)[word]
    prior[starts] = _NO_WORD_SHARE
    prior[makers == made.ids[word]] *= _IDENTICAL

    entries, entry = np.unique(makers.astype(np.int64) << 32 | made.ids[word], return_inverse=True)
    maker_of, chances = entries >> 32, np.ones(len(entries))
    for _ in range(iterations):
        shares = prior * chances[entry]
        counts = np.bincount(entry, shares / np.add.reduceat(shares, starts)[word])
        chances = counts / np.bincount(maker_of, counts)[maker_of]
    shares = prior * chances[entry]
    is_best = shares == np.maximum.reduceat(shares, starts)[word]
    return np.asarray(np.maximum.reduceat(np.where(is_best, position, -1), starts))


def merged(forward: Links, backward: Links) -> Links:
    links, either = forward & backward, forward | backward
    sources, targets = {i for i, _ in links}, {j for _, j in links}

    def add(candidates: Sequence[tuple[int, int]], most_aligned: int) -> None:
        for i, j in candidates:
            if (i, j) in either and (i in sources) + (j in targets) <= most_aligned:
                links.add((i, j))
                sources.add(i)
                targets.add(j)

    size = -1
    while size < len(links) < len(either):
        size = len(links)
        add([(i + a, j + b) for i, j in sorted(links) for a, b in _NEIGHBOURS], 1)
    add([*sorted(forward), *sorted(backward)], 0)
    return links

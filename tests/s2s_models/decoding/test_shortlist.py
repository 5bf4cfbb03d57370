from dataclasses import dataclass

import pytest
import torch

from s2s.s2s_models.decoding.ensemble import Ensemble
from s2s.s2s_models.decoding.hooks import NoRepeats, SourceWordsOnly
from s2s.s2s_models.decoding.search import search
from s2s.s2s_models.decoding.shortlist import Shortlist
from s2s.s2s_models.interface import Step
from s2s.s2s_models.settings import PAD, RESERVED, SearchSettings
from tests.s2s_models.small import SOURCE_WORDS, TARGET_WORDS, VARIANTS, batch_of, lively_model

SOURCES = [[12, 8], [5], [11, 10, 12], []]
CANDIDATES = torch.full((SOURCE_WORDS, 2), PAD)
CANDIDATES[12], CANDIDATES[5, 0] = torch.tensor([7, 9]), 10
LISTED = [{4, 7, 8, 9}, {4, 5, 10}, {4, 7, 9, 10}, {4}]  # no sentence has the word 6


@dataclass
class Masked:
    """The whole output layer, with the other words struck out."""

    model: object
    listed: set

    def __getattr__(self, name):
        return getattr(self.model, name)

    def step(self, tokens, state):
        step, logits = (step := self.model.step(tokens, state)), step.logits.clone()
        logits[:, [x for x in range(RESERVED, TARGET_WORDS) if x not in self.listed]] = -torch.inf
        return Step(logits, step.state, step.attention)


def shortlisted(model, candidates, commonest, hooks=()):
    shortlist = Shortlist.of(batch_of(SOURCES), candidates, commonest, TARGET_WORDS)
    settings = SearchSettings(length_penalty=1, merge=True)
    found = search(shortlist.narrowed(model), shortlist.batch, 3, settings, 3, hooks)
    return shortlist.restored(found), settings


def assert_same(found, expected):
    assert [x.tokens for x in found] == [x.tokens for x in expected]
    assert [x.score for x in found] == pytest.approx([x.score for x in expected], abs=1e-4)


@pytest.mark.parametrize("hooks", [(), (SourceWordsOnly(), NoRepeats())], ids=["free", "hooked"])
@pytest.mark.parametrize(
    "name", ["cho", "sutskever", "bahdanau-groundhog", "luong", "abs", "transformer", "multihop"]
)
def test_each_sentence_is_searched_among_its_own_words_whatever_its_batch(name, hooks):
    model = lively_model(VARIANTS[name])
    lists, settings = shortlisted(model, CANDIDATES, 1, hooks)
    for source, listed, found in zip(SOURCES, LISTED, lists, strict=True):
        (alone,) = search(Masked(model, listed), batch_of([source]), 3, settings, 3, hooks)
        assert_same(found, alone)
    assert len(model.output.weight) == TARGET_WORDS


def test_a_shortlist_of_every_word_changes_nothing_for_an_ensemble():
    model = Ensemble([lively_model(VARIANTS[name]) for name in ("cho", "luong")])
    lists, settings = shortlisted(model, CANDIDATES, 1000)
    for found, whole in zip(lists, search(model, batch_of(SOURCES), 3, settings, 3), strict=True):
        assert_same(found, whole)

"""Small models and corpora. A new model joins VARIANTS, and so the contract tests."""

import random

import pytest
import torch

from s2s.s2s_models.batches import Corpus
from s2s.s2s_models.networks.settings import (
    BahdanauSettings,
    ChopraSettings,
    ChoSettings,
    LuongSettings,
    MultihopSettings,
    RushSettings,
    SutskeverSettings,
    TransformerSettings,
    ZhaoSettings,
)

SOURCE_WORDS, TARGET_WORDS = 13, 11


def cho(**changes):
    return ChoSettings(model="cho", **{"embedding": 5, "hidden": 6, "maxout": 7} | changes)


def sutskever(**changes):
    return SutskeverSettings(model="sutskever", **{"embedding": 5, "hidden": 6} | changes)


def bahdanau(**changes):
    sizes = {"embedding": 5, "hidden": 6, "alignment": 7, "maxout": 5}
    return BahdanauSettings(model="bahdanau", **sizes | changes)


def luong(**changes):
    return LuongSettings(model="luong", **{"embedding": 5, "hidden": 6} | changes)


def rush(**changes):
    return RushSettings(model="rush", **{"embedding": 5, "hidden": 6, "context": 3} | changes)


def chopra(**changes):
    return ChopraSettings(model="chopra", **{"hidden": 6, "positions": 7} | changes)


def zhao(**changes):
    return ZhaoSettings(model="zhao", **{"embedding": 5, "hidden": 6} | changes)


def transformer(**changes):
    sizes = {"layers": 2, "hidden": 6, "feed_forward": 7, "heads": 2}
    return TransformerSettings(model="transformer", **sizes | changes)


def multihop(**changes):
    sizes = {"hidden": 6, "heads": 3, "feed_forward": 7}
    return MultihopSettings(model="multihop", **sizes | changes)


ZHAO = {
    "s2s": zhao(attention=False, answer_tags=False, copy="none", self_attention=False),
    "s2s-a": zhao(answer_tags=False, copy="none", self_attention=False),
    "s2s-a-at": zhao(copy="none", self_attention=False),
    "s2s-a-at-cp": zhao(copy="sum", self_attention=False),
    "s2s-a-at-mp": zhao(self_attention=False, layers=1),
    "s2s-a-at-mp-gsa": zhao(),
    "gated-pointer": zhao(copy="gate", layers=1),
}
TRANSLATORS = {
    "cho": cho(),
    "cho-torch": cho(encoder_cell="torch", init="glorot"),
    "rnn-lm": cho(encoder=False),
    "sutskever": sutskever(),
    "sutskever-forward": sutskever(reverse_source=False, layers=1, embedding=6, tie_output=True),
    "rnnencdec": bahdanau(attention=False),
    "rnnencdec-groundhog": bahdanau(attention=False, step_order="groundhog", encoder_cell="torch"),
    "bahdanau": bahdanau(),
    "bahdanau-groundhog": bahdanau(step_order="groundhog", init="glorot", tie_output=True),
    "luong": luong(),
    "luong-dot": luong(attention="dot", layers=2, bidirectional=True),
    "luong-concat": luong(attention="concat", layers=1, embedding=6, tie_output=True),
    "transformer": transformer(),
    "transformer-pre": transformer(norm="pre", share_embedding=False, layers=1, heads=3),
    "multihop": multihop(),
    "multihop-deep": multihop(layers=2, heads=1),
}
SUMMARIZERS = {
    "rush-none": rush(encoder="none"),
    "rush-bag": rush(encoder="bag", context=1),
    "rush-conv": rush(encoder="conv", layers=2, half_width=1),
    "abs": rush(),
    "ras-elman": chopra(),
    "ras-lstm": chopra(cell="lstm"),
    "ras-lstm-tanh": chopra(cell="lstm-tanh", half_width=1),
}
VARIANTS = TRANSLATORS | SUMMARIZERS | ZHAO
every_variant = pytest.mark.parametrize("settings", VARIANTS.values(), ids=VARIANTS)


def lively_model(settings, seed=0):
    """With large weights everywhere, so that no term of an equation can hide."""
    torch.manual_seed(seed)
    model = settings.build(SOURCE_WORDS, TARGET_WORDS).eval()
    for weight in model.parameters():
        torch.nn.init.normal_(weight, std=0.7)
    return model


def sentences(lengths, words, seed=0):
    draw = random.Random(seed)
    return [[draw.randrange(4, words) for _ in range(length)] for length in lengths]


def extended(row):
    own = [*dict.fromkeys(word for word in row if word >= TARGET_WORDS)]
    return [TARGET_WORDS + own.index(word) if word in own else word for word in row]


def corpus_of(source, **columns):
    """By default the vocabularies share their ids, and the even words are the answer."""
    tags = [[1 - word % 2 for word in row] for row in source]
    return Corpus.of(
        source=source, **{"copy_ids": [*map(extended, source)], "tags": tags} | columns
    )


def batch_of(source, **columns):
    return corpus_of(source, **columns).batch(torch.arange(len(source)).numpy())


def reversal_corpus(rows, seed=0):
    draw = random.Random(seed)
    source = sentences([draw.randint(1, 5) for _ in range(rows)], TARGET_WORDS, seed)
    return corpus_of(source, target=[row[::-1] for row in source])

"""MS MARCO's questions (Nguyen et al. 2016; for non-commercial research), split as in Zhao 2018.

The dev set is the test set, and a tenth of the training queries are for validation.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from s2s.data_specs.corpora.corpus import Corpus, Split
from s2s.data_specs.corpora.download import Download
from s2s.data_specs.formats.msmarco import read_msmarco
from s2s.data_specs.formats.questions import Question
from s2s.data_specs.splits import split_hash

_ADDRESS = "https://msmarco.z22.web.core.windows.net"


def _by_hash(path: Path, held_out: bool) -> Iterator[Question]:
    return (query for query in read_msmarco(path) if (split_hash(query.id) < 0.1) == held_out)


def _release(name: str, train: Download, dev: Download) -> Corpus:
    splits = {
        "train": Split(train.name, read=partial(_by_hash, held_out=False)),
        "valid": Split(train.name, read=partial(_by_hash, held_out=True)),
        "test": Split(dev.name, read=read_msmarco),
    }
    return Corpus(
        name=name, base="questions", languages=("en", "en"), splits=splits, downloads=(train, dev)
    )


MSMARCO_V1 = _release(
    "msmarco-v1",
    Download(
        f"{_ADDRESS}/msmsarcov1/train_v1.1.json.gz",  # the folder's name is spelt so
        "2aaa60df3a758137f0bb7c01fe334858477eb46fa8665ea01588e553cda6aa9f",
        size=110_704_491,
    ),
    Download(
        f"{_ADDRESS}/msmsarcov1/dev_v1.1.json.gz",
        "c70fcb1de78e635cf501264891a1a56d52e7f63e69623da7dd41d89a785d67ca",
        size=13_493_661,
    ),
)
MSMARCO_V2 = _release(
    "msmarco-v2",
    Download(
        f"{_ADDRESS}/msmarco/train_v2.1.json.gz",
        "e91745411ca81e441a3bb75deb71ce000dc2fc31334085b7d499982f14218fe2",
        size=1_112_116_929,
    ),
    Download(
        f"{_ADDRESS}/msmarco/dev_v2.1.json.gz",
        "5b3c9c20d1808ee199a930941b0d96f79e397e9234f77a1496890b138df7cb3c",
        size=138_303_699,
    ),
)

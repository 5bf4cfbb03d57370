"""SQuAD 1.1 (Rajpurkar et al. 2016; CC BY-SA 4.0), in the two splits of Zhao 2018.

`squad_split1_valid.txt` has the titles of the 44 training articles that Du, Shao and Cardie 2017
held out. It is their `doclist-test.txt` (github.com/xinyadu/nqg; CC BY-SA 4.0).
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from s2s.data_specs.corpora.corpus import Corpus, Split
from s2s.data_specs.corpora.download import Download
from s2s.data_specs.formats.lines import read_lines
from s2s.data_specs.formats.questions import Question
from s2s.data_specs.formats.squad import read_squad
from s2s.data_specs.splits import split_hash

_ADDRESS = "https://rajpurkar.github.io/SQuAD-explorer/dataset"
_TRAIN = Download(
    f"{_ADDRESS}/train-v1.1.json",
    "3527663986b8295af4f7fcdff1ba1ff3f72d07d61a20f487cb238a6ef92fd955",
    size=30_288_272,
)
_DEV = Download(
    f"{_ADDRESS}/dev-v1.1.json",
    "95aa6a52d5d6a735563366753ca50492a658031da74f301ac5238b03966972c9",
    size=4_854_279,
)


def _by_article(path: Path, held_out: bool) -> Iterator[Question]:
    titles = set(read_lines(Path(__file__).with_name("squad_split1_valid.txt")))
    return (question for question in read_squad(path) if (question.title in titles) == held_out)


def _half(path: Path, first: bool) -> Iterator[Question]:
    """Splits by the answer's sentence, roughly found, so the halves hardly ever share one."""

    def sentence_hash(question: Question) -> float:
        sentence = len(re.findall(r"[.?!]\s+[A-Z]", question.context[: question.answer_start + 1]))
        return split_hash(f"{sentence} {question.context}")

    ranked = sorted(read_squad(path), key=sentence_hash)
    middle = len(ranked) // 2
    return iter(sorted(ranked[:middle] if first else ranked[middle:]))


SQUAD_SPLIT1 = Corpus(
    name="squad-split1",
    base="questions",
    languages=("en", "en"),
    splits={
        "train": Split(_TRAIN.name, read=partial(_by_article, held_out=False)),
        "valid": Split(_TRAIN.name, read=partial(_by_article, held_out=True)),
        "test": Split(_DEV.name, read=read_squad),
    },
    downloads=(_TRAIN, _DEV),
)
SQUAD_SPLIT2 = replace(
    SQUAD_SPLIT1,
    name="squad-split2",
    splits={
        "train": Split(_TRAIN.name, read=read_squad),
        "valid": Split(_DEV.name, read=partial(_half, first=True)),
        "test": Split(_DEV.name, read=partial(_half, first=False)),
    },
)

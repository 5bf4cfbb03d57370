"""The papers' own figures, by the built-in recipe that has each paper's settings."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


class Row(NamedTuple):
    name: str  # in the paper
    system: str  # in the recipe, if it has one
    test_set: str
    beam: int
    values: tuple[float, ...]  # for the paper's metrics
    metrics: tuple[str, ...] = ()  # if it has others


@dataclass(frozen=True)
class Paper:
    title: str
    metrics: tuple[str, ...]
    rows: list[Row]
    data: Mapping[str, object] = field(default_factory=dict)  # where the recipe's is not its own
    obstacle: str = ""  # why no run can be compared with it


def _wmt(name: str, system: str, beam: int, bleu: float, no_unk: float = 0) -> list[Row]:
    rows = [Row(name, system, "newstest2014", beam, (bleu,))]
    return rows + [Row(name, system, "newstest2014-no-unk", beam, (no_unk,))] * bool(no_unk)


def _headlines(name: str, system: str, beam: int, *values: float) -> list[Row]:
    """DUC-2004's recall, and then any F1 on Gigaword's 1,951 pairs."""
    found = (("duc2004", values[:3]), ("giga", values[3:]))
    return [Row(name, system, test_set, beam, scores) for test_set, scores in found if scores]


def _perplexity(name: str, system: str, value: float, test_set: str = "valid") -> Row:
    return Row(name, system, test_set, 0, (value,), (PERPLEXITY,))


def _zhao(model: str, beam: int, sentence: str, paragraph: str) -> list[Row]:
    name = f"Greedy {model}" if beam == 1 else model
    return [
        Row(f"{name}, {level}", f"{level}-{model}", "test", beam, (*map(float, figures.split()),))
        for level, figures in {"sentence": sentence, "paragraph": paragraph}.items()
    ]


def _rivals(**bleu: float) -> list[Row]:
    """Earlier systems, as Zhao 2018 cites them."""
    return [Row(f"{name} et al.", "", "test", 1, (bleu[name],), ("bleu4",)) for name in bleu]


PERPLEXITY = "perplexity"
_QUESTIONS = ("bleu1", "bleu2", "bleu3", "bleu4", "meteor", "rougeL")
_SELECTED = {"corpus": "wmt14-selected", "select": None, "deduplicate": False, "max_ratio": None}
_ROUGE, _GSA = ("rouge1", "rouge2", "rougeL"), "s2s-a-at-mp-gsa"
_OTHER_ROWS = "the paper's split is not published"

PAPERS = {
    "cho2014": Paper(
        "Cho 2014",
        ("bleu",),
        [
            *_wmt("Moses", "", 1, 33.30),
            *_wmt("Moses + RNN", "", 1, 33.87),
            *_wmt("Moses + CSLM + RNN", "", 1, 34.64),
            *_wmt("Moses + CSLM + RNN + WP", "", 1, 34.54),
            _perplexity("CSLM, on a share of its training text", "", 45.80),
        ],
    ),
    "sutskever2014": Paper(
        "Sutskever 2014",
        ("bleu",),
        [
            *_wmt("One LSTM, forward", "forward", 12, 26.17),
            *_wmt("One LSTM, reversed", "reversed", 12, 30.59),
            *_wmt("Moses, rescored by one reversed LSTM", "", 1, 35.85),
            *_wmt("Ensemble of 2", "ensemble-2", 12, 33.27),
            *_wmt("Ensemble of 5, greedy", "ensemble-5", 1, 33.00),
            *_wmt("Ensemble of 5, beam 2", "ensemble-5", 2, 34.50),
            *_wmt("Ensemble of 5", "ensemble-5", 12, 34.81),
            _perplexity("One LSTM, forward", "forward", 5.8, "newstest2014"),
            _perplexity("One LSTM, reversed", "reversed", 4.7, "newstest2014"),
        ],
        _SELECTED,
    ),
    "bahdanau2015": Paper(
        "Bahdanau 2015",
        ("bleu",),
        [
            *_wmt("RNNencdec-30", "rnnencdec-30", 12, 13.93, 24.19),
            *_wmt("RNNsearch-30", "rnnsearch-30", 12, 21.50, 31.44),
            *_wmt("RNNencdec-50", "rnnencdec-50", 12, 17.82, 26.71),
            *_wmt("RNNsearch-50", "rnnsearch-50", 12, 26.75, 34.16),
            *_wmt("RNNsearch-50, trained longer", "rnnsearch-50-long", 12, 28.45, 36.15),
        ],
        _SELECTED,
    ),
    "vaswani2017": Paper(
        "Vaswani 2017",
        ("bleu",),
        _wmt("Transformer, base", "base", 4, 38.1),
        obstacle="the paper averages checkpoints, and has other subwords and length penalty",
    ),
    "rush2015": Paper(
        "Rush 2015",
        _ROUGE,
        [
            *_headlines("IR", "ir", 1, 11.06, 1.67, 9.67),
            *_headlines("PREFIX", "prefix", 1, 22.43, 6.49, 19.65),
            *_headlines("COMPRESS", "", 1, 19.77, 4.02, 17.30),
            *_headlines("W&L", "", 1, 22, 6, 17),
            *_headlines("TOPIARY", "", 1, 25.12, 6.46, 20.12),
            *_headlines("MOSES+", "", 1, 26.50, 8.13, 22.85),
            *_headlines("ABS", "abs", 50, 26.55, 7.06, 22.05),
            *_headlines("ABS+", "abs-plus", 50, 28.18, 8.49, 23.81),
            Row("ABS, in F1 as Chopra 2016 gives it", "abs", "giga", 50, (29.55, 11.32, 26.42)),
            Row("ABS+, likewise", "abs-plus", "giga", 50, (29.76, 11.88, 26.96)),
            _perplexity("Kneser-Ney 5-gram", "kneser-ney", 183.2),
            _perplexity("No encoder", "no-encoder", 145.9),
            _perplexity("Bag of words", "bag", 43.6),
            _perplexity("Convolutional", "conv", 35.9),
            _perplexity("ABS", "abs", 27.1),
        ],
    ),
    "chopra2016": Paper(
        "Chopra 2016",
        _ROUGE,
        [
            *_headlines(
                "Greedy RAS-Elman", "ras-elman", 1, 29.13, 7.62, 23.92, 33.10, 14.45, 30.25
            ),
            *_headlines("RAS-Elman", "ras-elman", 10, 28.97, 8.26, 24.06, 33.78, 15.97, 31.15),
            *_headlines("Greedy RAS-LSTM", "ras-lstm", 1, 26.90, 6.57, 22.12, 31.71, 13.63, 29.31),
            *_headlines("RAS-LSTM", "ras-lstm", 10, 27.41, 7.69, 23.06, 32.55, 14.70, 30.03),
            *_headlines("Luong-NMT", "luong", 10, 28.55, 8.79, 24.43, 33.10, 14.45, 30.71),
            *_headlines("ABS", "abs", 50, 26.55, 7.06, 22.05, 29.55, 11.32, 26.42),
            *_headlines("ABS+", "abs-plus", 50, 28.18, 8.49, 23.81, 29.76, 11.88, 26.96),
            _perplexity("RAS-Elman", "ras-elman", 18.9),
            _perplexity("RAS-LSTM", "ras-lstm", 20.3),
        ],
    ),
    "zhao2018-split1": Paper(
        "Zhao 2018, split1",
        _QUESTIONS,
        [
            *_zhao(
                "s2s", 10, "30.41 12.68 6.33 3.44 11.98 29.93", "28.49 10.43 4.70 2.38 10.69 27.32"
            ),
            *_zhao(
                "s2s-a",
                10,
                "34.46 18.07 11.20 7.42 14.95 34.69",
                "31.26 14.37 8.02 4.80 12.52 30.11",
            ),
            *_zhao(
                "s2s-a-at",
                10,
                "40.57 24.30 16.40 11.54 18.35 40.76",
                "40.56 24.23 16.33 11.46 18.42 40.40",
            ),
            *_zhao(
                "s2s-a-at-cp",
                10,
                "42.15 26.28 18.35 13.37 18.02 41.97",
                "41.66 25.52 17.48 12.43 17.76 41.30",
            ),
            *_zhao(
                "s2s-a-at-mp",
                10,
                "43.65 28.23 20.33 15.23 19.19 43.60",
                "44.22 28.56 20.57 15.43 19.55 43.65",
            ),
            *_zhao(
                _GSA,
                10,
                "43.47 28.23 20.40 15.32 19.29 43.91",
                "45.07 29.58 21.60 16.38 20.25 44.48",
            ),
            *_zhao(
                _GSA,
                1,
                "42.25 26.36 18.35 13.28 18.25 42.58",
                "43.48 27.67 19.64 14.50 19.17 43.62",
            ),
            *_rivals(Du=12.28, Song=13.98),
        ],
        obstacle=_OTHER_ROWS,
    ),
    "zhao2018-split2": Paper(
        "Zhao 2018, split2",
        _QUESTIONS,
        [
            *_zhao(
                _GSA,
                10,
                "44.51 29.07 21.06 15.82 19.67 44.24",
                "45.69 30.25 22.16 16.85 20.62 44.99",
            ),
            *_rivals(Zhou=13.27, Song=13.91),
        ],
        obstacle=_OTHER_ROWS,
    ),
    "zhao2018-marco": Paper(
        "Zhao 2018, MS MARCO",
        ("bleu4",),
        [*_zhao(_GSA, 10, "16.02", "17.24"), *_rivals(Du=10.46, Duan=11.46)],
        obstacle=_OTHER_ROWS,
    ),
}

"""Scoring a system's outputs against the raw references of a held-out set."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from s2s.data_specs.formats.lines import write_lines
from s2s.data_specs.tables import read_column
from s2s.tasks.scoring.protocol import Tallied
from s2s.tasks.scoring.protocols import PROTOCOLS
from s2s.tasks.scoring.tally import Tally
from s2s.tasks.text.reader import Reader, TextSettings

REFERENCE_COLUMNS = ("target", "other_targets")


def read_references(folders: Sequence[Path]) -> list[list[str]]:
    first, others = (read_column(folders, name) for name in REFERENCE_COLUMNS)
    return [[one, *more] for one, more in zip(first, others, strict=True)]


class References:
    def __init__(
        self, folders: Sequence[Path], protocol: str, text: TextSettings, pretokenized: bool
    ) -> None:
        """`folders` hold ingested rows. A protocol that reads tokens gets them tokenized."""
        self._protocol = PROTOCOLS[protocol]
        self._rows = read_references(folders)
        self._preparation = "|text:pretokenized" if pretokenized else ""
        if self._protocol.reads_tokens and (text.lowercase or not pretokenized):
            text = text.for_scoring()
            split = Reader(text, pretokenized).target
            self._rows = [[" ".join(split(one)) for one in row] for row in self._rows]
            how = "pretokenized" if pretokenized else f"{text.tokenizer}-{text.languages[1]}"
            self._preparation = f"|text:{how}{'-lower' if text.lowercase else ''}"

    def save_if_tokenized(self, folder: Path) -> None:
        """So that `s2s score` can be given what the run compared."""
        if self._protocol.reads_tokens:
            for number, lines in enumerate(zip(*self._rows, strict=False), 1):
                write_lines(folder / f"references{number}.tokenized.txt", lines)

    def main_score(
        self, texts: Sequence[str], tokenized: Sequence[str], rows: Sequence[int]
    ) -> float:
        """The first metric on some rows, as its scorer prints it, which ROUGE's tally is not."""
        outputs = tokenized if self._protocol.reads_tokens else texts
        scores = self._protocol.measure([outputs[x] for x in rows], [self._rows[x] for x in rows])
        return scores[self._protocol.metrics[0]].value

    def tally(self, metric: str, outputs: Sequence[tuple[int, str, str]]) -> Tally:
        """Of any number of outputs for each row. Each is its row, its text and its tokens."""
        protocol, references = self._protocol, [self._rows[row] for row, _, _ in outputs]
        texts = [tokenized if protocol.reads_tokens else text for _, text, tokenized in outputs]
        if protocol.of_row:  # far quicker than all of its metrics
            rows = zip(texts, references, strict=True)
            return Tally.mean_of([protocol.of_row(metric, *row) for row in rows])
        return protocol.measure(texts, references)[metric].tally

    def score(
        self, texts: Sequence[str], tokenized: Sequence[str], extras: Sequence[str] = ()
    ) -> dict[str, Tallied]:
        outputs = tokenized if self._protocol.reads_tokens else texts
        return {
            metric: replace(score, signature=score.signature + self._preparation)
            for metric, score in self._protocol.measure_all(outputs, self._rows, extras).items()
        }

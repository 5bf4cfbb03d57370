"""The races with OpenNMT-py: training the small model, decoding with it, and training Zhao's."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import torch
from ceiling import Operations
from sacrebleu import corpus_bleu
from versus import opennmt_setup, stages
from versus.turns import Contender, Turn

from s2s.data_specs.formats.lines import write_lines
from s2s.data_specs.tables import read_rows
from s2s.s2s_models.batches import Corpus
from s2s.s2s_models.checkpoint import copy_weights
from s2s.s2s_models.ragged import Ragged
from s2s.tasks.systems.neural.system import load_network
from s2s.tasks.text.reader import Reader, Source
from s2s.tasks.text.vocabulary import SIDES, Vocabulary

SEARCHES = {"greedy": (1, False), "beam5": (5, False), "beam10": (10, False)}  # and whether `fast`
_STEPS = 15  # of the small model in a turn
_PARAGRAPHS = range(130, 151)  # tokens, around SQuAD's mean
_HERE = Path(__file__).parent


@dataclass
class Race:
    operations: float | None  # in a token of training, or in a decoded sentence
    turns: dict[str, list[Turn]]  # by contender, the peer to beat last
    facts: dict[str, Any] = field(default_factory=dict)


class Track:
    def __init__(self, folder: Path, data: Path, rounds: int, profiles: bool) -> None:
        self.folder, self.rounds, self._profiles = folder, rounds, profiles
        self.data = data
        squad = next((data / "squad").glob("train-v1.1*"), data / "squad/train-v1.1.json")
        self._overrides = {
            "small": [f"data.root={data / 'multi30k'}", "decode.fast=true"],
            "zhao": [f"data.train.file={squad}"],
        }

    @cached_property
    def _python(self) -> Path:
        return opennmt_setup.install(self.folder / "opennmt")

    def _ready(self, recipe: str, until: str) -> stages.Built:
        stages.run(recipe, self._overrides[recipe], self.folder, until)
        return stages.ready(recipe, self._overrides[recipe], self.folder)

    def train_small(self, cores: int) -> dict[str, Race]:
        operations, ours, theirs, _ = self._small_training(_STEPS)
        mixed = {**ours, "overrides": [*ours["overrides"], "train.precision=mixed"]}
        with self._started(cores, {"s2s": ours, "s2s_mixed": mixed}, theirs) as contenders:
            return {"train": Race(operations, self._after_warming_up(contenders))}

    def train_epochs(self, cores: int, epochs: int) -> dict[str, Race]:
        """Whole epochs with their validation, to show that both learn alike."""
        operations, ours, theirs, steps = self._small_training(None)
        theirs["flags"] = ["-valid_steps", str(steps)]
        with self._started(cores, {"s2s": ours}, theirs, only_two=True) as contenders:
            turns = _in_turn(contenders, epochs)
        perplexity = {
            name: [turn.told["perplexity"] for turn in own] for name, own in turns.items()
        }
        return {"train_epochs": Race(operations, turns, {"valid_perplexity": perplexity})}

    def _small_training(self, steps: int | None) -> tuple[float, dict, dict, int]:
        node, inputs = self._ready("small", "encode")["train:small"]
        pairs, vocab, valid = (inputs[name].path for name in ("train", "vocab", "valid"))
        corpus = Corpus.open(pairs)
        steps = steps or ceil(len(corpus) / node.settings.train.batch_size)
        config = opennmt_setup.write_config(
            self.folder / "small", opennmt_setup.SMALL, vocab, corpus, Corpus.open(valid)
        )
        plain = ["train.precision=fp32", "train.schedule=constant", "train.epochs=1000"]
        plain += ["train.rate=0.002", "train.unigram_bias=false", "train.sampled_words=null"]
        ours = self._training("small", "small", pairs, steps, plain)
        theirs = {"work": "train", "config": str(config), "steps": steps, "flags": []}
        return _to_train(node.settings.model, vocab, corpus, 100), ours, theirs, steps

    def train_zhao(self, cores: int) -> dict[str, Race]:
        """A step takes seconds, so all take the same batch, again and again."""
        built, pairs = self._ready("zhao", "encode"), self.folder / "zhao-batch"
        node, inputs = built["train:zhao"]
        vocab, batch = inputs["vocab"].path, _one_batch(Corpus.open(inputs["train"].path), pairs)
        # OpenNMT-py copies by spelling, so its source must spell the words that a target copies.
        spelt = Corpus(batch.copy_ids, batch.target)
        config = opennmt_setup.write_config(
            self.folder / "zhao", opennmt_setup.ZHAO, vocab, spelt, spelt
        )
        rarely = ["train.validate_every=1000"]
        ours = {
            "s2s": self._training("zhao", "zhao", pairs, 1, rarely),
            "s2s_self_attention": self._training("zhao", "zhao-gsa", pairs, 1, rarely),
        }
        theirs = {"work": "train", "config": str(config), "steps": 1, "flags": []}
        with self._started(cores, ours, theirs) as contenders:
            turns = self._after_warming_up(contenders)
        return {"zhao_train": Race(_to_train(node.settings.model, vocab, batch, 64), turns)}

    def decode(self, cores: int) -> dict[str, Race]:
        built = self._ready("small", "package")
        inputs = built["decode:small/test2016/beam1"][1]
        system, sources = load_network(inputs["system"].path), self.folder / "sources.txt"
        reader = Reader(system.text, pretokenized=False)
        rows = list(read_rows(inputs["sources/0"].path, SIDES))
        lines = [" ".join(reader.source(Source(text)).words) for text, _ in rows]
        write_lines(sources, lines)
        # s2s's weights expect the end symbol, which OpenNMT-py does not add to a source.
        write_lines(closed := self.folder / "closed.txt", (f"{line} </s>" for line in lines))
        references = [" ".join(reader.target(target)) for _, target in rows]
        torch.save(opennmt_setup.renamed(copy_weights(system.model)), self.folder / "weights.pt")

        task = {"work": "decode", "sources": str(sources)}
        searches = SEARCHES | {"fast_beam5": (5, True)}
        ours = task | {"model": str(inputs["system"].path)}
        ours["searches"] = [*searches.values()] * self.rounds
        theirs = task | {"model": self._checkpoint(), "weights": str(self.folder / "weights.pt")}
        theirs["sources"] = str(closed)
        theirs["searches"] = [*SEARCHES.values()] * self.rounds
        turns: dict[str, dict[str, list[Turn]]] = {name: {} for name in searches}
        with self._started(cores, {"s2s": ours}, theirs) as contenders:
            for name in [*searches] * self.rounds:
                for who, contender in contenders.items():
                    # OpenNMT-py has no such search, so its beam 5 stands in.
                    is_run = name in SEARCHES or who.startswith("s2s")
                    turn = contender.take_turn() if is_run else turns["beam5"][who][-1]
                    turns[name].setdefault(who, []).append(turn)

        operations = Operations.of(
            system.model, Corpus.open(built["train:small"][1]["valid"].path), 100
        )
        return {
            name: _decoded(None if is_fast else operations, beam, turns[name], references)
            for name, (beam, is_fast) in searches.items()
        }

    def _checkpoint(self) -> str:
        """One step of OpenNMT-py's own training, into whose model s2s's weights are then put."""
        if not (path := self.folder / "small/model_step_1.pt").exists():
            config = self._small_training(1)[2]["config"]
            command = [self._python, "-m", "onmt.bin.train", "-config", config, "-train_steps", "1"]
            subprocess.run(command, check=True, stdout=sys.stderr)
        return str(path)

    def _training(
        self, recipe: str, system: str, pairs: Path, steps: int, overrides: list[str]
    ) -> dict[str, Any]:
        task = {"work": "train", "recipe": recipe, "system": system, "steps": steps}
        task |= {"overrides": [*self._overrides[recipe], *overrides]}
        return task | {"folder": str(self.folder), "pairs": str(pairs)}

    @contextmanager
    def _started(
        self, cores: int, ours: dict[str, dict], theirs: dict[str, Any], only_two: bool = False
    ) -> Iterator[dict[str, Contender]]:
        us, them = (
            [sys.executable, _HERE / "s2s_side.py"],
            [self._python, _HERE / "opennmt_side.py"],
        )
        entries = {name: (us, task, {}) for name, task in ours.items()}
        entries["opennmt"] = them, theirs, opennmt_setup.ENVIRONMENT
        if self._profiles and not only_two:
            entries["s2s_products"] = [*us, "--profile"], ours["s2s"], {}
        if not only_two:
            environment = opennmt_setup.ENVIRONMENT | opennmt_setup.TUNED_ALLOCATOR
            entries["opennmt_tuned"] = them, theirs, environment
        with ExitStack() as running:
            contenders = {
                name: running.enter_context(
                    closing(Contender(command, task, cores, self.folder / f"{name}.log", variables))
                )
                for name, (command, task, variables) in entries.items()
            }
            _in_turn(contenders, 1)  # imports and set-up
            yield contenders

    def _after_warming_up(self, contenders: dict[str, Contender]) -> dict[str, list[Turn]]:
        _in_turn(contenders, 1)
        return _in_turn(contenders, self.rounds)


def _in_turn(contenders: dict[str, Contender], rounds: int) -> dict[str, list[Turn]]:
    taken = [[contender.take_turn() for contender in contenders.values()] for _ in range(rounds)]
    return dict(zip(contenders, map(list, zip(*taken, strict=True)), strict=True))


def _to_train(model: Any, vocab: Path, corpus: Corpus, sample: int) -> float:
    sizes = (len(Vocabulary.load(vocab, side)) for side in SIDES)
    return Operations.of(model.build(*sizes), corpus, sample).to_train_a_token


def _one_batch(corpus: Corpus, folder: Path) -> Corpus:
    fitting = np.flatnonzero(np.isin(corpus.source.lengths(np.arange(len(corpus))), _PARAGRAPHS))
    rows = np.random.default_rng(0).choice(fitting, 64, replace=False)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, column in vars(corpus).items():
        chosen = [column.ids[column.offsets[row] : column.offsets[row + 1]] for row in rows]
        Ragged.of(chosen).append_to(folder, name)
    return Corpus.open(folder)


def _decoded(
    operations: Operations | None, beam: int, turns: dict[str, list[Turn]], references: list[str]
) -> Race:
    outputs = {name: turns[name][-1].told["outputs"] for name in ("s2s", "opennmt")}
    tokens = float(np.mean([len(line.split()) + 1 for line in outputs["s2s"]]))
    facts = {
        "bleu": {
            name: round(corpus_bleu(lines, [references], tokenize="none", force=True).score, 2)
            for name, lines in outputs.items()
        },
        "equal_outputs": sum(a == b for a, b in zip(*outputs.values(), strict=True)),
    }
    return Race(operations and operations.to_search(beam, tokens), turns, facts)

"""Zhao's full model on SQuAD's split1, with its recipe's settings, from arrays alone.

`pack` needs all of s2s. `train` needs only torch, NumPy and safetensors.
"""

import json
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import asdict, fields, replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch

from s2s.s2s_models.batches import Corpus, evaluation_order, steps_per_epoch
from s2s.s2s_models.decoding.hooks import Forbid
from s2s.s2s_models.decoding.search import search
from s2s.s2s_models.interface import Model
from s2s.s2s_models.networks.settings import ZhaoSettings
from s2s.s2s_models.ragged import Ragged
from s2s.s2s_models.settings import END, RESERVED, UNKNOWN, SearchSettings, TrainSettings
from s2s.s2s_models.training.trainer import Trainer

ARRAYS, SETTINGS = "squad.npz", "settings.json"
_RECIPE, _SYSTEM = "zhao2018-split1", "paragraph-s2s-a-at-mp-gsa"
_COLUMNS = [column.name for column in fields(Corpus)]
_DECODED_ROWS, _BEAM = 2000, 10


def pack(folder: Path, overrides: Sequence[str]) -> None:
    """Prepares the data in the usual workspace, and writes what `train` reads."""
    from s2s.flows.graph.work import Work
    from s2s.tasks.text.vocabulary import VECTORS

    planned = partial(Work.of, _RECIPE, overrides, None, f"train:{_SYSTEM}")
    command = [sys.executable, "-c", "import sys, s2s.flows.cli as c; sys.exit(c.main())", "run"]
    for split in ("train", "valid"):
        until = f"--until={planned().nodes[-1].parts(split)[0].id}"
        if subprocess.run(
            [*command, _RECIPE, until, *(f"--set={x}" for x in overrides)]
        ).returncode:
            sys.exit(1)
    work = planned()
    built = {node.id: found.manifest for node, found in work.forecasts.items()}

    def artifact(name: str) -> Path:
        return work.store.folder(built[work.nodes[-1].parts(name)[0].id].artifact)

    arrays = {"vectors": np.load(artifact("vocab") / VECTORS).astype(np.float16)}
    for split in ("train", "valid"):
        for name, column in vars(Corpus.open(artifact(split))).items():
            arrays |= {
                f"{split}.{name}.{part}": getattr(column, part) for part in ("ids", "offsets")
            }
    np.savez_compressed(folder / ARRAYS, **arrays)
    system = work.recipe.systems[_SYSTEM]
    searching = {field.name: getattr(system.decode, field.name) for field in fields(SearchSettings)}
    settings = {"model": asdict(system.model), "train": asdict(system.train.training)}
    (folder / SETTINGS).write_text(json.dumps(settings | {"search": searching}, indent=1))


class OutOfTimeError(Exception):
    """The checkpoint holds all but about the last minute."""


class _Watcher:
    def __init__(self, deadline: float) -> None:
        self._deadline = deadline

    def advance(self, done: int, total: int) -> None:
        if done < total and time.monotonic() > self._deadline:
            raise OutOfTimeError(f"step {done:,} of {total:,}")

    def point(self, step: int, values: dict[str, float]) -> None:
        pass

    def say(self, message: str) -> None:
        print(message, flush=True)


def train(folder: Path, deadline: float) -> dict[str, Any]:
    """Goes on from the folder's checkpoint. `deadline` is on the monotonic clock."""
    arrays, given = np.load(folder / ARRAYS), json.loads((folder / SETTINGS).read_text())
    network, training = ZhaoSettings(**given["model"]), TrainSettings(**given["train"])
    pairs, valid = (
        Corpus(*(Ragged(arrays[f"{x}.{y}.ids"], arrays[f"{x}.{y}.offsets"]) for y in _COLUMNS))
        for x in ("train", "valid")
    )
    vectors = torch.from_numpy(arrays["vectors"]).float()
    words, width = RESERVED + len(vectors), vectors.shape[1]

    def build() -> Model[Any]:
        model = network.build(words, words)
        # Narrower vectors are repeated, so that the model keeps the paper's size.
        model.freeze_vectors(vectors[:, torch.arange(network.embedding) % width])
        return model

    trainer = Trainer(build, pairs, valid, training, folder, _Watcher(deadline))
    trainer.run()
    progress = trainer.progress
    return {
        "vector_width": width,
        "epoch_seconds": progress.seconds * steps_per_epoch(pairs, training) / progress.step,
        "valid_perplexities": [figures["perplexity"] for figures in progress.validations],
        "valid_bleu4": _bleu(trainer.model, valid, SearchSettings(**given["search"])),
    }


def _bleu(model: Model[Any], valid: Corpus, settings: SearchSettings) -> float | None:
    """Of the first rows, by row. Ids stand for the words, and no output has the unknown one."""
    if not find_spec("sacrebleu"):
        return None
    import sacrebleu

    outputs, references = [], []
    for rows in evaluation_order(replace(valid, target=None), 64):
        if len(rows := rows[rows < _DECODED_ROWS]):
            batch = valid.batch(rows)
            lists = search(model, batch.to(model.device), _BEAM, settings, 1, [Forbid([UNKNOWN])])
            outputs += [found[0].tokens for found in lists]
            references += [row[: row.index(END)] for row in batch.target.tolist()]
    hypotheses, truths = ([" ".join(map(str, x)) for x in side] for side in (outputs, references))
    return sacrebleu.corpus_bleu(hypotheses, [truths], "none", tokenize="none").score

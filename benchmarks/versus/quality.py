"""Time to quality: the CPU time until s2s has the tuned OpenNMT-py's final validation BLEU.

Both start from the same tokens and vocabularies, and each is a whole command, start-up included.
"""

import os
import subprocess
import sys
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sacrebleu import corpus_bleu
from versus import opennmt_setup, stages
from versus.races import Race
from versus.turns import Turn

from s2s.data_specs.formats.lines import write_lines
from s2s.data_specs.tables import read_rows
from s2s.s2s_models.batches import Corpus
from s2s.s2s_models.fast.cpu import gains_from_bf16
from s2s.tasks.systems.api import Decoding, Request
from s2s.tasks.systems.kinds import load_system
from s2s.tasks.text.reader import Source
from s2s.tasks.text.vocabulary import SIDES

_BEAM, _PEERS_EPOCHS = 5, 5
_EPOCHS = 6, 7, 8, 10, 14  # a decaying rate must know its end, so each is a training of its own
_PEERS_SEARCH = Decoding(length_penalty=1, max_length_ratio=1.25, max_length_extra=5)
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}


def race(folder: Path, data: Path) -> dict[str, Race]:
    python, overrides = opennmt_setup.install(folder / "opennmt"), [f"data.root={data}/multi30k"]
    with TemporaryDirectory(dir=folder) as name:
        fresh = Path(name)  # so that nothing trained is reused
        stages.run("quality", overrides, fresh, "encode")
        built = stages.ready("quality", overrides, fresh)
        encoded = {name: one.path for name, one in built["train:racer"][1].items()}
        rows = read_rows(built["encode:valid"][1]["tokens/0"].path, SIDES)
        sources, references = zip(*([" ".join(side) for side in row] for row in rows), strict=True)

        def scored(seconds: float, outputs: list[str]) -> Turn:
            bleu = corpus_bleu(outputs, [references], tokenize="none", force=True).score
            return Turn(seconds, 0, {"done": 1, "bleu": round(bleu, 2)})

        theirs = scored(*_opennmt(python, fresh, encoded, sources))

        def until_level(precision: str) -> Race:
            tried = {}
            for epochs in _EPOCHS:
                own = [*overrides, f"train.epochs={epochs}", f"train.precision={precision}"]
                ours = tried[epochs] = scored(*_s2s(fresh, own, sources))
                facts = {
                    "s2s_precision": precision,
                    "opennmt_tuned": _figures(_PEERS_EPOCHS, theirs),
                    "s2s": [_figures(*one) for one in tried.items()],
                }
                if ours.told["bleu"] >= theirs.told["bleu"]:
                    return Race(None, {"s2s": [ours], "opennmt_tuned": [theirs]}, facts)
            sys.exit(f"s2s did not reach OpenNMT-py's BLEU: {facts}")

        if not gains_from_bf16():
            return {"time_to_quality": until_level("fp32")}
        # OpenNMT-py has no bf16 on a CPU, so its one run serves for both.
        return {"time_to_quality": until_level("bf16"), "time_to_quality_fp32": until_level("fp32")}


def _figures(epochs: int, turn: Turn) -> dict[str, Any]:
    return {"epochs": epochs, "cpu_seconds": round(turn.seconds), "valid_bleu": turn.told["bleu"]}


def _s2s(folder: Path, overrides: list[str], sources: tuple[str, ...]) -> tuple[float, list[str]]:
    seconds = _cpu_seconds(stages.command("quality", overrides, folder, "package"), {})
    system = load_system(folder / "workspace/models/quality/racer")
    request = Request(_BEAM, _PEERS_SEARCH, pretokenized=True)
    return seconds, [
        found[0].tokenized for found in system.decode([*map(Source, sources)], request)
    ]


def _opennmt(
    python: Path, folder: Path, encoded: dict[str, Path], sources: tuple[str, ...]
) -> tuple[float, list[str]]:
    train, valid = (Corpus.open(encoded[name]) for name in ("train", "valid"))
    settings = opennmt_setup.tuned(ceil(len(train) / 64), _PEERS_EPOCHS)
    config = opennmt_setup.write_config(folder / "peer", settings, encoded["vocab"], train, valid)
    environment = opennmt_setup.ENVIRONMENT | opennmt_setup.TUNED_ALLOCATOR
    seconds = _cpu_seconds([python, "-m", "onmt.bin.train", "-config", config], environment)
    write_lines(read := folder / "sources.txt", sources)
    model, written = config.with_name(f"model_step_{settings['train_steps']}.pt"), folder / "out"
    flags = ["-model", model, "-src", read, "-output", written, "-beam_size", str(_BEAM)]
    _cpu_seconds([python, "-m", "onmt.bin.translate", *flags], environment)
    return seconds, written.read_text().splitlines()


def _cpu_seconds(command: list[str | Path], environment: dict[str, str]) -> float:
    """With those of its child processes, such as Prefect's server."""
    variables = os.environ | _ONE_THREAD | environment
    process = subprocess.Popen(command, stdout=sys.stderr, env=variables)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed.")
    return used.ru_utime + used.ru_stime

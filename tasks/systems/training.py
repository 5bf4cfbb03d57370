"""What every stage that runs the trainer shares: devices, the metric, resuming and the result."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import SerializerFunctionWrapHandler, field_serializer

from s2s.errors import InputError, S2SError
from s2s.s2s_models.settings import TrainSettings
from s2s.tasks.engine.cores import torch_threads
from s2s.tasks.engine.memory import memory_bytes
from s2s.tasks.engine.parallel import side_by_side
from s2s.tasks.engine.relay import Relay, RelayedReporter
from s2s.tasks.engine.sizes import Size, Sizes
from s2s.tasks.engine.stage import Job, Result, Settings, Stage, Use, parts
from s2s.tasks.scoring.held_out import REFERENCE_COLUMNS, References, read_references
from s2s.tasks.scoring.perplexity import as_measurement
from s2s.tasks.scoring.protocols import PROTOCOLS, direction
from s2s.tasks.systems.api import Builder, Decoding, Request, System
from s2s.tasks.text.reader import TextSettings, read_sources

if TYPE_CHECKING:
    import torch

    from s2s.s2s_models.interface import Model


class MetricSettings(Settings):
    """How to score the validation set when the task's metric chooses the checkpoint."""

    protocol: str
    text: TextSettings
    pretokenized: bool = False


class TrainingSettings(Settings):
    train: TrainSettings
    metric: MetricSettings | None = None

    @field_serializer("train", mode="wrap")
    def _without_hardware(self, train: TrainSettings, dump: SerializerFunctionWrapHandler) -> Any:
        hardware = ("devices", "micro_batch", "cuda_graphs")
        return {name: x for name, x in dump(train).items() if name not in hardware}


S = TypeVar("S", bound=TrainingSettings)
_Train = Callable[[Job, S, bool], Result]


def training_stage(
    version: int, train: _Train[S], weights: Callable[[S, Sizes], float]
) -> Stage[S]:
    """`train` runs in a process for each device, and is told whether it is the one that saves.

    `weights` estimates how many there are.
    """

    def size(settings: S, inputs: Sizes) -> Size:
        once = 4 * weights(settings, inputs)
        # A checkpoint holds the weights and the best ones, and a GPU the weights and gradients.
        whole = once * (2 + _states(settings.train))
        return Size(disk=once, work=whole, device=whole)

    return Stage(
        "train",
        version,
        partial(_on_devices, train),
        resume_settings=_resume_settings,
        kept_threads=_kept_threads,
        gpus=lambda settings: settings.train.devices,
        size=size,
    )


def _kept_threads(work: Path) -> int:
    from s2s.s2s_models.training.trainer import kept_threads

    return kept_threads(work)


def _states(train: TrainSettings) -> int:
    """How many numbers the optimiser keeps for each weight."""
    return int(bool(train.momentum)) if train.optimizer == "sgd" else 2


def with_metric(
    stage: Stage[S], builder: Builder
) -> tuple[Stage[S], MetricSettings | None, dict[str, Use]]:
    """The stage, settings and inputs that it takes if a metric chooses the checkpoint."""
    if builder.train.select_by == "perplexity":
        return stage, None, {}
    valid, text = builder.held_out("valid"), builder.text
    metric = MetricSettings(protocol=valid.protocol, text=text, pretokenized=valid.pretokenized)
    rows = parts("valid_text", valid.parts, (*text.source_columns, *REFERENCE_COLUMNS))
    return stage.with_plugins(PROTOCOLS.plugins(valid.protocol)), metric, rows


def _on_devices(train: _Train[S], job: Job, settings: S) -> Result:
    if (devices := settings.train.devices) == 1:
        return train(job, settings, True)
    check_devices(devices)
    with job.scratch() as scratch:
        relay = Relay(scratch / "reports", job.report)
        member = partial(_as_rank, train, replace(job, report=relay.far_end()), settings, scratch)
        return side_by_side(member, devices, max(1, torch_threads() // devices), relay.pass_on)[0]


def check_devices(devices: int) -> None:
    import torch

    if 0 < (gpus := torch.cuda.device_count()) < devices:
        raise InputError(f"train.devices is {devices}, but the GPUs here number {gpus}. Lower it.")


def _as_rank(train: _Train[S], job: Job, settings: S, scratch: Path, rank: int) -> Result:
    from s2s.s2s_models.training.distributed import joined

    unread = RelayedReporter(Path(os.devnull))
    with joined(rank, settings.train.devices, scratch / "meeting"):
        return train(replace(job, report=unread) if rank else job, settings, not rank)


def fit(
    job: Job,
    settings: TrainingSettings,
    build: "Callable[[], Model[Any]]",
    system_of: "Callable[[Model[Any], TextSettings], System]",
    words: int,
) -> "tuple[Model[Any], Result]":
    """Trains on the inputs `train` and `valid`. `words` is the size of the target vocabulary."""
    from s2s.s2s_models.batches import Corpus  # `plan` must not wait for torch
    from s2s.s2s_models.training.trainer import Trainer

    train, valid = (Corpus.open(job.path(name)) for name in ("train", "valid"))
    assert valid.target is not None
    metric, name = settings.metric, settings.train.select_by
    measure = _measure(job, metric, name, system_of) if metric else None
    sign = direction(name)
    trainer = Trainer(build, train, valid, settings.train, job.work, job.report, measure, sign)
    trainer.run()
    progress = trainer.progress
    return trainer.model, Result(
        facts={
            "device": trainer.model.device.type,
            "threads": progress.threads,
            "parameters": sum(weight.numel() for weight in trainer.model.parameters()),
            "steps": progress.step,
            "seconds": progress.seconds,
            "mean_tokens_per_second": progress.tokens / progress.seconds,
            "best_step": progress.best_step,
            **({"skipped_batches": progress.skipped} if progress.skipped else {}),
            **{f"best_valid_{name}": value for name, value in progress.best.items()},
        },
        perplexity=as_measurement(progress.best["perplexity"], words, valid.target),
    )


def check_memory(model: "torch.nn.Module", train: TrainSettings) -> None:
    """Linux would grant the memory and then kill the whole run, with its other systems."""
    from s2s.s2s_models.device import best_device

    weights = sum(weight.numel() for weight in model.parameters())
    states = _states(train)
    # On a GPU, the host holds only what a checkpoint does: the weights, the best, and the states.
    copies = 2 + states if best_device().type == "cuda" else (2 + states) * train.devices + 1
    needed, memory = 4 * weights * copies, memory_bytes()
    if needed > memory:
        raise S2SError(
            f"out of memory: {weights:,} weights take {needed / 1e9:,.1f} GB to train, and this "
            f"machine or container has {memory / 1e9:.1f}. Take a smaller model or vocabulary."
        )


def _measure(
    job: Job,
    metric: MetricSettings,
    name: str,
    system_of: "Callable[[Model[Any], TextSettings], System]",
) -> "Callable[[Model[Any]], float]":
    folders = job.paths("valid_text")
    sources = read_sources(folders)
    references = References(
        sources, read_references(folders), metric.protocol, metric.text, metric.pretokenized
    )
    # Plain greedy search, so that a change to the recipe's `decode` never retrains.
    request = Request(1, Decoding(), metric.pretokenized)

    def measure(model: "Model[Any]") -> float:
        lists = system_of(model, metric.text).decode(sources, request)
        scores = references.score([x[0].text for x in lists], [x[0].tokenized for x in lists])
        return scores[name].value

    return measure


def _resume_settings(settings: S) -> S:
    unbounded = replace(settings.train, patience=None)
    if unbounded.schedule != "linear":  # there, every step's rate depends on the last step
        unbounded = replace(unbounded, epochs=None, steps=1)
    return settings.model_copy(update={"train": unbounded})

"""The one trainer. Its result depends on the data and the settings, never on interruptions."""

import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Protocol

import torch

from s2s.errors import S2SError
from s2s.s2s_models import checkpoint
from s2s.s2s_models.batches import Corpus, steps_per_epoch, training_order
from s2s.s2s_models.decoding.likelihood import perplexity
from s2s.s2s_models.device import best_device
from s2s.s2s_models.fast.allocator import reused_memory
from s2s.s2s_models.interface import Model
from s2s.s2s_models.layers.output import OutputLayer
from s2s.s2s_models.settings import TrainSettings
from s2s.s2s_models.training.backward import Gradient, LocalBatch
from s2s.s2s_models.training.distributed import ProcessGroup
from s2s.s2s_models.training.optimizers import build_optimizer, learning_rate, update

_LOG_EVERY = 50  # steps; only then does the host wait for the device
_MOST_SKIPPED = 10  # batches whose gradient is not finite, and one more for each 1,000 steps
_STEADIER = "Lower train.rate, or set train.clip_norm."
_CHECKPOINT = "checkpoint.safetensors"
_CHECKPOINT_SECONDS = 60.0
_CHECKPOINT_SHARE = 0.02  # of the time at most, which spaces out a large model's checkpoints


class Observer(Protocol):
    def advance(self, done: int, total: int) -> None: ...

    def point(self, step: int, values: dict[str, float]) -> None:
        """A point on the curves. A resumed training first repeats the earlier ones."""

    def say(self, message: str) -> None: ...


@dataclass
class Progress:
    """What an exact resume needs beside the tensors."""

    step: int = 0
    plateaus: int = 0
    last_perplexity: float | None = None
    since_best: int = 0
    longest_wait: int = 0  # the highest `since_best` that training has gone on from
    validations: list[dict[str, float]] = field(default_factory=list)
    best_step: int = 0  # of the chosen checkpoint
    best: dict[str, float] = field(default_factory=dict)  # its validation figures
    skipped: int = 0  # batches
    threads: int = 0  # on all devices together
    tokens: int = 0
    seconds: float = 0.0  # in training steps, without validation
    curves: list[tuple[int, dict[str, float]]] = field(default_factory=list)


def kept_threads(folder: Path) -> int:
    """Those that a resume needs to be exact, or 0 if there is no checkpoint."""
    try:
        return int(checkpoint.load_notes(folder / _CHECKPOINT).get("threads", 0))
    except (FileNotFoundError, checkpoint.DamagedFileError):
        return 0


class Trainer:
    def __init__(
        self,
        build: Callable[[], Model[Any]],
        train: Corpus,
        valid: Corpus,
        settings: TrainSettings,
        folder: Path,
        observer: Observer,
        metric: Callable[[Model[Any]], float] | None = None,
        direction: int = 1,
    ) -> None:
        """`folder` keeps the checkpoint. `metric` replaces perplexity; `direction` is its sign."""
        torch.manual_seed(settings.seed)
        self.model = build().to(best_device())
        for layer in self.model.modules():
            if isinstance(layer, OutputLayer):
                layer.sampled_words = settings.sampled_words
        self.progress = Progress()
        self._train, self._valid, self._settings = train, valid, settings
        self._observer, self._metric, self._direction = observer, metric, direction
        self._optimizer = build_optimizer(self.model.parameters(), settings)
        self._best: checkpoint.Weights = {}
        self._path = folder / _CHECKPOINT
        self._next_checkpoint = time.monotonic() + _CHECKPOINT_SECONDS
        self._window = _Window()
        self._steps_per_epoch = steps_per_epoch(train, settings)
        by_epochs = math.ceil((settings.epochs or 0) * self._steps_per_epoch)
        self._last_step = settings.steps or by_epochs
        self._group = ProcessGroup()
        self._gradient = Gradient(self.model, train, settings, self._group, observer.say)

    @reused_memory()
    def run(self) -> None:
        """Train to the end, and leave the chosen weights in rank 0's `self.model`."""
        self._resume()
        progress = self.progress
        progress.threads = torch.get_num_threads() * self._settings.devices
        validate_every = self._settings.validate_every or self._steps_per_epoch
        self._observer.advance(progress.step, self._last_step)
        while not self._is_done():
            epoch, position = divmod(progress.step, self._steps_per_epoch)
            if position == 0:
                self.model.start_epoch()
            batches = training_order(self._train, self._settings, epoch, position)
            for batch in self._gradient.prefetch(batches):
                self._take_step(batch)
                if progress.step % self._steps_per_epoch == 0:
                    self.model.end_epoch()
                is_validation = progress.step % validate_every == 0
                is_checkpoint = time.monotonic() >= self._next_checkpoint
                if is_validation or progress.step % _LOG_EVERY == 0 or self._is_done():
                    self._log_training()
                    if is_validation:
                        self._validate()
                    if self._group.is_rank0 and (is_validation or is_checkpoint or self._is_done()):
                        self._save()
                self._observer.advance(progress.step, self._last_step)
                if self._is_done():
                    break
        if progress.step % validate_every:
            self._validate()  # left out of the checkpoint: a longer training would not make it
        if self._group.is_rank0:
            checkpoint.set_weights(self.model, self._best)
        self.model.eval()

    def _is_done(self) -> bool:
        patience = self._settings.patience or math.inf
        return self.progress.step >= self._last_step or self.progress.since_best >= patience

    def _take_step(self, batch: LocalBatch) -> None:
        settings, progress = self._settings, self.progress
        if not self._window.steps:
            self._window.started = time.perf_counter()
            self.model.train()
        if not self._group.is_rank0:  # the checkpoint holds only rank 0's generator
            torch.manual_seed(hash((settings.seed, self._group.rank, progress.step)) % 2**32)
        nll = self._gradient.add(batch)
        rate = learning_rate(
            settings, progress.step, self._steps_per_epoch, self._last_step, progress.plateaus
        )
        norm = update(self._optimizer, rate, settings.clip_norm)
        self._window.add(nll, norm, batch.tokens, rate)
        progress.step += 1
        progress.longest_wait = max(progress.longest_wait, progress.since_best)

    def _log_training(self) -> None:
        window, self._window = self._window, _Window()
        nll, norm, tokens, taken = torch.as_tensor(window.sums).tolist()
        seconds = time.perf_counter() - window.started
        self.progress.tokens += window.tokens
        self.progress.seconds += seconds
        self._note_skipped(window.steps - round(taken))
        if not taken:
            return
        loss = self._finite(nll / tokens, "the training loss")
        self._point(
            {
                "train/loss": loss,
                "train/perplexity": math.exp(min(loss, 700)),  # a float overflows past e^709
                "train/gradient_norm": norm / taken,
                "train/rate": window.rate,
                "train/tokens_per_second": window.tokens / seconds,
                "train/epoch": self.progress.step / self._steps_per_epoch,
            }
        )

    def _note_skipped(self, count: int) -> None:
        progress = self.progress
        progress.skipped += count
        found = f"{progress.skipped} of {progress.step:,} gradients were not finite"
        if progress.skipped > min(_MOST_SKIPPED + progress.step // 1000, progress.step - 1):
            raise S2SError(f"training diverged: {found}. {_STEADIER}")
        if count:
            self._observer.say(f"{found}, and their batches were skipped")

    def _validate(self) -> None:
        settings, progress = self._settings, self.progress
        epochs = progress.step / self._steps_per_epoch
        figures = self._group.broadcast_from_rank0(self._measure() if self._group.is_rank0 else {})
        value = figures["perplexity"]
        curves = {f"valid/{name}": figure for name, figure in figures.items()}
        self._point({"valid/loss": math.log(value)} | curves)

        # Rush 2015 and Chopra 2016 compare with the previous validation, not with the best.
        if epochs >= settings.decay_after and value >= (progress.last_perplexity or math.inf):
            progress.plateaus += 1
        progress.last_perplexity = value
        rank = sum(self._quality(other) >= self._quality(figures) for other in progress.validations)
        progress.validations.append(figures)
        is_best = rank == 0
        progress.since_best = 0 if is_best else progress.since_best + 1
        # The last checkpoint to enter the best few is still among them at the end.
        if rank < settings.select_among:
            progress.best, progress.best_step = figures, progress.step
            self._best = checkpoint.copy_weights(self.model) if self._group.is_rank0 else {}
        listing = ", ".join(f"{name} {figure:.2f}" for name, figure in figures.items())
        mark = " (best)" if is_best else ""
        self._observer.say(f"epoch {epochs:.4g}: validation {listing}{mark}")

    def _measure(self) -> dict[str, float]:
        settings = self._settings
        value = perplexity(self.model, self._valid, settings.micro_batch or settings.batch_size)
        figures = {"perplexity": self._finite(value, "the validation perplexity")}
        if self._metric:
            figures[settings.select_by] = self._metric(self.model)
        return figures

    def _quality(self, figures: dict[str, float]) -> tuple[float, float]:
        """Perplexity breaks a tie, as when an early model's BLEU stays at 0."""
        chosen = self._direction * figures[self._settings.select_by] if self._metric else 0.0
        return chosen, -figures["perplexity"]

    def _finite(self, value: float, name: str) -> float:
        if not math.isfinite(value):
            raise S2SError(
                f"training diverged: {name} is {value} at step {self.progress.step}. {_STEADIER}"
            )
        return value

    def _point(self, values: dict[str, float]) -> None:
        self.progress.curves.append((self.progress.step, values))
        self._observer.point(self.progress.step, values)

    def _save(self) -> None:
        started = time.monotonic()
        checkpoint.save_checkpoint(
            self._path, self.model, self._optimizer, self._best, asdict(self.progress)
        )
        now = time.monotonic()
        self._next_checkpoint = now + max(_CHECKPOINT_SECONDS, (now - started) / _CHECKPOINT_SHARE)

    def _resume(self) -> None:
        if not self._path.exists():
            return
        try:
            tensors, notes = checkpoint.load_checkpoint(self._path)
        except checkpoint.DamagedFileError:
            self._observer.say("the checkpoint is damaged, so training starts again")
            return
        saved = Progress(**notes)
        patience = self._settings.patience or math.inf
        if saved.step > self._last_step or saved.longest_wait >= patience:
            # A short trial must not overwrite a longer training, so it keeps its own checkpoint.
            self._path = self._path.with_stem(f"checkpoint-{self._last_step}-{patience}")
            self._resume()
            return
        self._best = checkpoint.restore(tensors, self.model, self._optimizer)
        self.progress = saved
        self._observer.say(f"resuming at step {saved.step}")
        for step, values in saved.curves:
            self._observer.point(step, values)


@dataclass
class _Window:
    """Sums since the last point on the curves. The tensors stay on the device."""

    started: float = 0.0
    steps: int = 0
    tokens: int = 0
    rate: float = 0.0
    # Over the steps that were not skipped: the loss, the gradient's norm, the tokens, and 1.
    sums: torch.Tensor | float = 0.0

    def add(self, nll: torch.Tensor, norm: torch.Tensor, tokens: int, rate: float) -> None:
        own = torch.stack([nll, norm, torch.full_like(nll, tokens), torch.ones_like(nll)])
        self.sums = own.masked_fill(~norm.isfinite(), 0) + self.sums
        self.steps, self.tokens, self.rate = self.steps + 1, self.tokens + tokens, rate

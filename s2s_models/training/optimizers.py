"""The papers' optimisers and learning-rate schedules, and Adam."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn

from s2s.s2s_models.fast import torch_private
from s2s.s2s_models.settings import TrainSettings

_USUAL_RATES = {"adam": 0.001, "adamw": 0.001, "sgd": 0.1, "adadelta": 1.0}


def build_optimizer(
    weights: Iterable[nn.Parameter], settings: TrainSettings
) -> torch.optim.Optimizer:
    """The rate is left to `update`, which sets it at every step."""
    trained = [weight for weight in weights if weight.requires_grad]
    betas = 0.9, settings.beta2
    if settings.optimizer == "adam":
        return torch.optim.Adam(trained, betas=betas, fused=True)
    if settings.optimizer == "adamw":
        decay = settings.weight_decay
        return torch.optim.AdamW(trained, betas=betas, weight_decay=decay, fused=True)
    if settings.optimizer == "sgd":
        sgd = torch.optim.SGD(trained, momentum=settings.momentum, fused=True)
        for weight in trained if settings.momentum else ():  # a skipped first step leaves noise
            sgd.state[weight]["momentum_buffer"] = torch.zeros_like(weight)
        return sgd
    return torch.optim.Adadelta(trained, rho=0.95, eps=1e-6, foreach=True)  # Bahdanau 2015, B.2


def update(optimizer: torch.optim.Optimizer, rate: float, clip_norm: float | None) -> Tensor:
    """Take one step with the gradient clipped to `clip_norm`. Returns its norm before that.

    A gradient that is not finite changes no weight.
    """
    (group,) = optimizer.param_groups
    group["lr"] = rate
    gradients = [weight.grad for weight in group["params"] if weight.grad is not None]
    norm = nn.utils.get_total_norm(gradients)
    is_skipped = ~norm.isfinite()
    excess = None if clip_norm is None else (norm / clip_norm).clamp(min=1)
    if group.get("fused"):
        torch_private.scale_or_skip(optimizer, excess, is_skipped)
    else:  # Adadelta, which a gradient of zero does not move
        for gradient in gradients:
            (gradient if excess is None else gradient.div_(excess)).masked_fill_(is_skipped, 0)
    optimizer.step()
    optimizer.zero_grad()
    return norm


def learning_rate(
    settings: TrainSettings, step: int, steps_per_epoch: int, last_step: int, plateaus: int
) -> float:
    """The rate after `step` updates and `plateaus` validations that did not improve."""
    rate = settings.rate or _USUAL_RATES[settings.optimizer]
    if step < settings.warmup_steps:
        return rate * (step + 1) / settings.warmup_steps
    past_start = step / steps_per_epoch - settings.decay_after  # epochs
    if settings.schedule == "constant" or past_start < 0:
        return rate
    if settings.schedule == "plateau":
        return rate * settings.decay**plateaus
    if settings.schedule == "step":
        return rate * settings.decay ** (1 + math.floor(past_start / settings.decay_every + 1e-9))
    start = max(settings.warmup_steps, settings.decay_after * steps_per_epoch)
    if settings.schedule == "inverse_sqrt":  # Vaswani 2017, eq. 3, whose steps count from 1
        return rate * math.sqrt(start / (step + 1))
    return rate * (last_step - step) / (last_step - start)

"""A Transformers model behind s2s's interface, so that the one trainer trains it."""

from typing import Any

import torch
from torch import Tensor, nn

from s2s.errors import InputError
from s2s.s2s_models.batches import Batch
from s2s.s2s_models.fast import cpu
from s2s.s2s_models.fast.linear import Linear
from s2s.s2s_models.interface import Loss, Model, Step
from s2s.s2s_models.settings import END, PAD, RESERVED
from s2s.tasks.systems.pretrained.new_tokens import NewEmbeddings

IGNORED = -100


def target_log_probs(model: Any, source: Tensor, is_read: Tensor, labels: Tensor) -> Tensor:
    """(batch, target, words), given the labels so far. A label of -100 is padding."""
    config = model.generation_config
    previous = nn.functional.pad(labels[:, :-1], (1, 0), value=config.decoder_start_token_id)
    previous = previous.masked_fill(previous == IGNORED, config.pad_token_id)
    found = model(source, is_read, decoder_input_ids=previous, use_cache=False)
    return torch.log_softmax(found.logits.float(), -1)


def summed(log_probs: Tensor, labels: Tensor) -> Tensor:
    """(batch,): each row's log-probability."""
    chosen = log_probs.gather(2, labels.clamp(min=0).unsqueeze(2)).squeeze(2)
    return chosen.masked_fill(labels == IGNORED, 0).sum(1)


class _CpuLinear(Linear):
    """Each layer is used once a step, so a GPU has nothing to gain from `Linear`."""

    def forward(self, inputs: Tensor) -> Tensor:
        return super().forward(inputs) if inputs.is_cpu else nn.Linear.forward(self, inputs)


class PretrainedNetwork(Model[Any]):
    def __init__(self, inner: Any, end: int, new: NewEmbeddings | None) -> None:
        super().__init__(inner.config.vocab_size)
        self.inner, self.new, self._end = inner, new, end
        for layer in inner.modules() if cpu.MKL_IS_HALF_SPEED else ():
            if type(layer) is nn.Linear:
                layer.__class__ = _CpuLinear  # in place, so that tied weights and hooks stay

    def loss(self, batch: Batch, label_smoothing: float = 0.0) -> Loss:
        assert batch.target is not None
        source = self._own_ids(batch.source, self.inner.generation_config.pad_token_id)
        labels = self._own_ids(batch.target, IGNORED)
        log_probs = target_log_probs(self.inner, source, batch.source != PAD, labels)
        objective = (nll := -summed(log_probs, labels)).sum()
        if label_smoothing:
            uniform = -(log_probs.mean(2) * (labels != IGNORED)).sum()
            objective = (1 - label_smoothing) * objective + label_smoothing * uniform
        return Loss(objective, nll.detach())

    def _own_ids(self, ids: Tensor, padding: int) -> Tensor:
        return (ids - RESERVED).masked_fill(ids == END, self._end).masked_fill(ids == PAD, padding)

    def encode(self, batch: Batch) -> Any:
        raise NotImplementedError("Transformers searches it")

    def step(self, tokens: Tensor, state: Any) -> Step[Any]:
        raise NotImplementedError("Transformers searches it")


def with_lora(model: Any, rank: int) -> Any:
    """Only low-rank updates of the linear layers are trained."""
    try:
        import peft
    except ModuleNotFoundError:
        raise InputError(
            "`method: lora` needs the extra `lora`: pip install 's2s[lora]'."
        ) from None
    return peft.get_peft_model(
        model, peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear")
    )

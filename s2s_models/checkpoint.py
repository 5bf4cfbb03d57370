"""Weights and training state as safetensors files, each replaced in one step."""

import json
import os
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from s2s.errors import InputError

_FORMAT = 1

Weights = dict[str, Tensor]


class DamagedFileError(ValueError):
    """The file is not what was saved."""


def copy_weights(model: nn.Module) -> Weights:
    """A CPU copy of the model's tensors, with a tied one held once."""
    return {name: tensor.detach().to("cpu", copy=True) for name, tensor in _tensors(model).items()}


@torch.no_grad()
def set_weights(model: nn.Module, weights: Weights) -> None:
    tensors = _tensors(model)
    wanted, given = ({name: one[name].shape for name in one} for one in (tensors, weights))
    if wanted != given:
        raise ValueError("the weights are those of another model")
    for name, tensor in tensors.items():
        tensor.copy_(weights[name])


def load_weights(path: Path) -> Weights:
    return load_checkpoint(path)[0]


def save_checkpoint(
    path: Path,
    model: nn.Module,
    optimizer: torch.optim.Optimizer,
    best: Weights,
    progress: dict[str, Any],
) -> None:
    """One file holds the whole state, so a kill can never leave parts from different steps."""
    random = {"cpu": torch.get_rng_state()}
    if next(model.parameters()).is_cuda:
        random["cuda"] = torch.cuda.get_rng_state()
    groups = {"model": _tensors(model), "best": best, "random": random}
    for index, state in optimizer.state_dict()["state"].items():
        groups[f"optimizer.{index}"] = state
    tensors = {
        f"{group}/{name}": tensor.detach().cpu()
        for group, members in groups.items()
        for name, tensor in members.items()
    }
    save_weights(tensors, path, progress)


def restore(tensors: Weights, model: nn.Module, optimizer: torch.optim.Optimizer) -> Weights:
    """Restore the model, the optimiser and the random generators. Returns the best weights."""
    groups: dict[str, Weights] = defaultdict(dict)
    for key, tensor in tensors.items():
        group, name = key.split("/", 1)
        groups[group][name] = tensor.clone()
    set_weights(model, groups["model"])
    state = {
        int(group.removeprefix("optimizer.")): members
        for group, members in groups.items()
        if group.startswith("optimizer.")
    }
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
    torch.set_rng_state(groups["random"]["cpu"])
    if "cuda" in groups["random"] and next(model.parameters()).is_cuda:
        torch.cuda.set_rng_state(groups["random"]["cuda"])
    return groups["best"]


def _tensors(model: nn.Module) -> Weights:
    return dict(model.named_parameters()) | dict(model.named_buffers())


def save_weights(tensors: Weights, path: Path, notes: dict[str, Any] | None = None) -> None:
    notes = notes or {}
    header = {"format": _FORMAT, "checksum": _checksum(tensors, notes), "notes": notes}
    partial = path.with_suffix(".partial")
    # One metadata key: several come out in any order, and equal weights must give equal bytes.
    try:
        save_file(tensors, partial, {"s2s": json.dumps(header)})
    except SafetensorError as error:
        raise OSError(f"{path} cannot be written: {error}") from None
    partial.chmod(path.parent.stat().st_mode & 0o666)  # safetensors shuts out other users
    with partial.open("rb") as written:
        os.fsync(written.fileno())
    partial.replace(path)


def load_checkpoint(path: Path) -> tuple[Weights, dict[str, Any]]:
    """The tensors, for `restore`, and the notes that were saved with them."""
    with _reading(path) as header:
        tensors = load_file(path)
        if _checksum(tensors, header["notes"]) == header["checksum"]:
            return tensors, header["notes"]
    raise DamagedFileError(f"{path.name} fails its checksum")


def load_notes(path: Path) -> dict[str, Any]:
    """Without the tensors, and so unchecked."""
    with _reading(path) as header:
        return dict(header["notes"])


@contextmanager
def _reading(path: Path) -> Iterator[dict[str, Any]]:
    try:
        with safe_open(path, "pt") as file:
            header = json.loads(file.metadata()["s2s"])
        if header["format"] > _FORMAT:
            raise InputError(f"{path}: a newer s2s wrote this file. Upgrade s2s to read it.")
        yield header
    except (SafetensorError, ValueError, KeyError, TypeError) as error:
        raise DamagedFileError(f"{path.name} cannot be read") from error


def _checksum(tensors: Weights, notes: dict[str, Any]) -> int:
    checksum = zlib.crc32(json.dumps([notes, sorted(tensors)]).encode())
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].flatten().view(torch.uint8).numpy().data, checksum)
    return checksum

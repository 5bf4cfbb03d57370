"""A model that a metric uses: pinned to a commit, kept in Hugging Face's cache, and run in fp32."""

from collections.abc import Iterator, Sequence, Sized
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from s2s.errors import S2SError
from s2s.tasks.engine import telemetry
from s2s.tasks.engine.transformers_use import OWN_KERNELS, SAFELY, quietly

_BATCH_TOKENS = 2048


@dataclass(frozen=True)
class HubModel:
    name: str
    commit: str
    tokenizer_files: tuple[str, ...] = ("tokenizer.json",)

    def __str__(self) -> str:
        return f"model:{self.name}@{self.commit[:12]}"

    def open(self, metric: str, auto_class: str, **options: Any) -> tuple[Any, Any]:
        """The tokenizer, to which a user's `</s>` is text, and the model."""
        folder = self._download(metric)
        import torch
        import transformers
        from safetensors import SafetensorError

        try:
            # A metric that chooses checkpoints must not move the training's random numbers.
            with quietly(), torch.random.fork_rng(devices=[]):
                tokenizer = transformers.AutoTokenizer.from_pretrained(
                    folder, split_special_tokens=True, **SAFELY
                )
                model = getattr(transformers, auto_class).from_pretrained(
                    folder,
                    dtype=torch.float32,
                    use_safetensors=True,
                    **SAFELY,
                    **OWN_KERNELS,
                    **options,
                )
        except (OSError, ValueError, KeyError, SafetensorError) as error:
            raise S2SError(
                f"`{metric}` cannot open {self.name} ({_cause(error)}). "
                f"Delete {folder.parents[1]}, and it will be downloaded again."
            ) from None
        return tokenizer, model.requires_grad_(False)

    def _download(self, metric: str) -> Path:
        telemetry.switch_off()
        import httpx  # `plan` must not wait for these
        from huggingface_hub import hf_hub_download

        files = "config.json", "tokenizer_config.json", *self.tokenizer_files, "model.safetensors"
        try:
            # Given a commit, it asks the hub nothing about a file that the cache has.
            paths = [hf_hub_download(self.name, file, revision=self.commit) for file in files]
        except (OSError, ValueError, httpx.HTTPError) as error:
            raise S2SError(
                f"`{metric}` needs {self.name}, which cannot be downloaded from Hugging Face "
                f"({_cause(error)}). Check the network and HF_HUB_OFFLINE, or set HF_HUB_CACHE to "
                "a copy of a cache that has it."
            ) from None
        return Path(paths[0]).parent


def _cause(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].partition(". ")[0][:200]


def batches(rows: Sequence[Sized]) -> Iterator[list[int]]:
    """The rows' indices, in groups of similar length, so that little is padding."""
    order = sorted(range(len(rows)), key=lambda index: -len(rows[index]))
    while order:
        size = max(1, _BATCH_TOKENS // len(rows[order[0]]))
        yield order[:size]
        order = order[size:]

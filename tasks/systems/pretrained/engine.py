"""Opens and saves models with Transformers: offline, in fp32, and with no code from a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pickle import UnpicklingError  # noqa: TID251 (what `weights_only` raises)
from typing import Any

from safetensors import SafetensorError

from s2s.errors import InputError
from s2s.tasks.engine import telemetry
from s2s.tasks.engine.transformers_use import OWN_KERNELS, SAFELY, quietly

telemetry.switch_off()

import torch  # noqa: E402
import transformers as transformers  # noqa: E402

# These describe the model. All other settings of a checkpoint's search are dropped.
_SYMBOLS = ("decoder_start", "bos", "eos", "pad", "forced_bos")


@contextmanager
def _opening(title: str) -> Iterator[None]:
    try:
        with quietly():
            yield
    except (OSError, ValueError, KeyError, SafetensorError, UnpicklingError) as error:
        cause = str(error).strip().partition("\n")[0][:200]
        if isinstance(error, UnpicklingError):
            cause = "its weights hold more than tensors"
        raise InputError(
            f"{title} cannot be opened ({cause}). Give a whole encoder-decoder model that "
            "Transformers opens without remote code, such as google-t5/t5-small."
        ) from None


def open_config(folder: Path, title: str) -> Any:
    with _opening(title):
        config = transformers.AutoConfig.from_pretrained(folder, **SAFELY)
        if type(config) not in transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING:
            raise ValueError(f"{config.model_type} is no encoder-decoder for text")
        return config


def open_tokenizer(folder: Path, title: str) -> Any:
    """It reads a user's `</s>` as text, if it can write `<`."""
    with _opening(title):
        return transformers.AutoTokenizer.from_pretrained(
            folder, split_special_tokens=True, clean_up_tokenization_spaces=False, **SAFELY
        )


def open_model(folder: Path, title: str) -> Any:
    with _opening(title):
        model, loading = transformers.AutoModelForSeq2SeqLM.from_pretrained(
            folder,
            dtype=torch.float32,
            weights_only=True,
            output_loading_info=True,
            **SAFELY,
            **OWN_KERNELS,
        )
        # Transformers would fill them with random numbers.
        if missing := sorted(set(loading["missing_keys"]) - {"final_logits_bias"}):
            raise ValueError(f"it lacks {len(missing)} weights, such as {missing[0]}")
    symbols = {f"{x}_token_id": getattr(model.generation_config, f"{x}_token_id") for x in _SYMBOLS}
    model.generation_config = transformers.GenerationConfig(**symbols)
    return model


@quietly()
def save(model: Any, tokenizer: Any, folder: Path) -> None:
    model.cpu().save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    for file in folder.glob("*.safetensors"):
        file.chmod(folder.stat().st_mode & 0o666)  # safetensors shuts out other users

"""Downloads a model from Hugging Face: its settings, tokenizer and weights, and never code."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from typing import Any

from s2s.errors import InputError
from s2s.tasks.engine import telemetry
from s2s.tasks.engine.sizes import Size
from s2s.tasks.engine.stage import Job, Result, Settings, Stage

_SMALL_FILES = (
    *("config.json", "generation_config.json", "tokenizer*.json", "special_tokens_map.json"),
    *("added_tokens.json", "*vocab.json", "vocab.txt", "merges.txt", "*.model", "*.spm"),
)
_WEIGHTS = "model*.safetensors*", "pytorch_model*.bin*"  # the first that there are
_SECONDS = 10


class HubError(Exception):
    """The hub did not give a model. The message is only the cause."""


class HubSettings(Settings):
    name: str
    revision: str


def wanted_files(names: Iterable[str]) -> list[str]:
    """Of a model's files, those that s2s reads."""
    names = sorted(name for name in names if "/" not in name)
    weights = ([name for name in names if fnmatch(name, pattern)] for pattern in _WEIGHTS)
    small = [name for name in names if any(fnmatch(name, pattern) for pattern in _SMALL_FILES)]
    return small + next(filter(None, weights), [])


@contextmanager
def _hub() -> Iterator[Any]:
    telemetry.switch_off()
    import httpx  # `plan` must not wait for these
    import huggingface_hub

    try:
        yield huggingface_hub
    except (OSError, ValueError, httpx.HTTPError) as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"HTTP {status}" if status else str(error).strip().partition("\n")[0]
        raise HubError(cause.rstrip(".")) from None


def _listing(hub: Any, name: str, revision: str) -> tuple[str, list[str]]:
    found = hub.model_info(name, revision=revision, timeout=_SECONDS)
    return found.sha, wanted_files(file.rfilename for file in found.siblings or ())


def download_of(name: str) -> tuple[str, int]:
    """A model's newest commit, and the bytes of its weights."""
    with _hub() as hub:
        commit, files = _listing(hub, name, "main")
        weights = (x for x in files if any(fnmatch(x, pattern) for pattern in _WEIGHTS))
        addresses = (hub.hf_hub_url(name, file, revision=commit) for file in weights)
        return commit, sum(
            hub.get_hf_file_metadata(x, timeout=_SECONDS).size or 0 for x in addresses
        )


def _build(job: Job, settings: HubSettings) -> Result:
    try:
        with _hub() as hub:
            commit, files = _listing(hub, settings.name, settings.revision)
            for file in files:
                job.report.say(f"downloading {file}")
                hub.hf_hub_download(settings.name, file, revision=commit, local_dir=job.work)
    except HubError as error:
        raise InputError(
            f"{settings.name} cannot be downloaded from Hugging Face ({error}). Check `name`, "
            "`revision` and the network, set HF_TOKEN if it is private, or give a folder. "
            "--set systems.NAME=null leaves its system out."
        ) from None
    for file in files:
        shutil.move(job.work / file, job.folder / file)
    size = sum((job.folder / file).stat().st_size for file in files)
    return Result(facts={"commit": commit, "bytes": size})


FETCH_MODEL = Stage(
    "fetch",
    1,
    _build,
    resume_settings=lambda settings: settings,
    size=lambda *_: Size(download=None),
)

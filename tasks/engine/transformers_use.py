"""How s2s uses Transformers: offline, with no remote code, and with nothing on the terminal."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from s2s.tasks.engine import telemetry

SAFELY: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
# For a model. Otherwise a GPU gets compiled kernels from the hub, and its config may name more.
OWN_KERNELS: dict[str, Any] = {"use_kernels": False, "attn_implementation": None}


@contextmanager
def quietly() -> Iterator[None]:
    """Stages report their own progress."""
    telemetry.switch_off()
    import transformers  # `plan` must not wait for it

    log = transformers.utils.logging
    level, has_bars = log.get_verbosity(), log.is_progress_bar_enabled()
    log.set_verbosity_error()
    log.disable_progress_bar()
    try:
        yield
    finally:
        log.set_verbosity(level)
        if has_bars:
            log.enable_progress_bar()

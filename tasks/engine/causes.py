"""An error as one line for its user."""

import re

from s2s.errors import S2SError

_NO_MEMORY = re.compile("out of memory|can't allocate memory|bad_alloc", re.IGNORECASE)
_NO_SPACE = re.compile("No space left|quota exceeded|File too large|disk is full|disk I/O error")


def cause_of(error: BaseException) -> str:
    text = str(error).strip().partition("\n")[0]
    if isinstance(error, S2SError):
        return str(error)
    if "CUDA out of memory" in text:  # a batch has been halved as far as it goes
        return "the GPU is out of memory. End other programs on it, or take a smaller model."
    if isinstance(error, MemoryError) or _NO_MEMORY.search(text):
        return "out of memory. Set train.micro_batch, or take a smaller model or beam."
    if _NO_SPACE.search(text):
        return f"{text}. Free some space, as with `s2s gc`, and run again."
    return f"{text}." if isinstance(error, OSError) else f"{type(error).__name__}: {text}"

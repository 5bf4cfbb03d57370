"""Guards the first creation of Prefect's and MLflow's databases."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def created_whole(database: Path) -> Iterator[None]:
    """The block opens `database`, under a lock. If its creation was cut short, it starts over.

    Both create their tables one by one, and would never open a half-made file again.
    """
    mark = database.with_suffix(".unfinished")
    database.parent.mkdir(parents=True, exist_ok=True)
    if mark.exists():
        for path in database.parent.glob(f"{database.name}*"):  # and its journals
            path.unlink()
    if not database.exists():
        mark.touch()
    yield
    mark.unlink(missing_ok=True)

"""Download one official file, resuming from the stage's work folder if it holds a part."""

from pathlib import Path

from pydantic import Field

from s2s.errors import InputError
from s2s.tasks.engine.sizes import Size, Sizes, file_size
from s2s.tasks.engine.stage import Job, Result, Settings, Stage


class FetchSettings(Settings):
    name: str
    sha256: str
    # Outside the key: the checksum names the content, wherever it comes from.
    url: str = Field(exclude=True)
    size: int = Field(default=0, exclude=True)
    root: Path | None = Field(default=None, exclude=True)  # where the user may put a copy


def _build(job: Job, settings: FetchSettings) -> Result:
    from s2s.tasks.engine.transfer import TransferError, download  # `plan` must not wait for httpx

    partial = job.work / f"{settings.name}.part"
    try:
        download(settings.url, settings.sha256, partial, job.report)
    except TransferError as error:
        place = (
            f"at {settings.root / settings.name}"
            if settings.root
            else "in a folder that you name with --set data.root=FOLDER"
        )
        raise InputError(
            f"{settings.url}: cannot be downloaded ({error}). "
            f"Run again later, or get {settings.name} elsewhere and put it {place}."
        ) from None
    whole = partial.replace(job.folder / settings.name)
    return Result(facts={"bytes": whole.stat().st_size})


def _size(settings: FetchSettings, inputs: Sizes) -> Size:
    return file_size(settings.name, settings.size, download=settings.size)


FETCH = Stage("fetch", 1, _build, resume_settings=lambda settings: settings, size=_size)

"""A file's bytes, whether it is plain, compressed or inside an archive."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from s2s.data_specs.formats.unpacking_limit import MAX_RATIO, Limited
from s2s.errors import InputError


def _open_zstd(stream: IO[bytes], mode: str) -> IO[bytes]:
    import pyarrow as pa  # slow, and only this packing needs it

    return io.BufferedReader(pa.CompressedInputStream(stream, "zstd"))


PACKINGS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _open_zstd,
}
PACKING_NAMES = ".gz, .bz2, .xz or .zst"
_FAULTS = (OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)


@dataclass(frozen=True)
class Member:
    """A file in a tar or zip archive. It is read in place, so nothing is ever extracted."""

    archive: Path
    name: str

    def __str__(self) -> str:
        return f"{self.archive}/{self.name}"


def suffixes(file: Path | Member) -> tuple[str, str]:
    """That of the content, and that of its packing or nothing. Both are in lower case."""
    name = PurePosixPath(file.name.lower())
    if name.suffix in PACKINGS:
        return name.with_suffix("").suffix, name.suffix
    return name.suffix, ""


def is_packed(name: str) -> bool:
    """WMT's one plain tar holds compressed files."""
    return PurePosixPath(name.lower()).suffix in (*PACKINGS, ".tgz", ".tar", ".zip")


@contextmanager
def unpacked(file: Path | Member, max_ratio: int = MAX_RATIO) -> Iterator[IO[bytes]]:
    """The file's bytes, unpacked as its name says. A fault in reading them is an input error."""
    try:
        with ExitStack() as opened:
            stream = opened.enter_context(
                _member(file, opened) if isinstance(file, Member) else file.open("rb")
            )
            if packing := suffixes(file)[1]:
                stream = opened.enter_context(PACKINGS[packing](stream, "rb"))
                if isinstance(file, Path) and file.is_file():  # a pipe has no size
                    stream = io.BufferedReader(
                        Limited(stream, file, file.stat().st_size, max_ratio)
                    )
            yield stream
    except FileNotFoundError:
        raise InputError(f"{file}: no such file. Check the path.") from None
    except _FAULTS as error:
        cause = str(getattr(error, "strerror", None) or error).partition("\n")[0].rstrip(":")
        fix = (
            "Get the whole archive again."
            if isinstance(file, Member)
            else f"Give a whole text file, plain or packed as its name says ({PACKING_NAMES})."
        )
        raise InputError(f"{file}: cannot be read ({cause}). {fix}") from None


def _member(file: Member, opened: ExitStack) -> IO[bytes]:
    def is_wanted(name: str) -> bool:  # a repacked archive may have one more folder on top
        return f"/{name}".endswith(f"/{file.name}")

    if file.archive.suffix.lower() == ".zip":
        zipped = opened.enter_context(zipfile.ZipFile(file.archive))
        for name in filter(is_wanted, zipped.namelist()):
            return zipped.open(name)
    else:
        tar = opened.enter_context(tarfile.open(file.archive))  # noqa: SIM115
        for entry in tar:
            if entry.isfile() and is_wanted(entry.name) and (stream := tar.extractfile(entry)):
                return stream
    raise InputError(f"{file.archive} does not hold {file.name}. Get the official archive.")

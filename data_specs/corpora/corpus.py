"""What s2s knows of a corpus that a recipe can name."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path

from s2s.data_specs.corpora.download import Download
from s2s.data_specs.formats.documents import Documents
from s2s.data_specs.formats.questions import Question

SPLITS = ("train", "valid", "tune", "select")
"""The sets that are not test sets."""

Selection = Callable[[Iterable[Question]], Iterator[Question]]


@dataclass(frozen=True)
class Split:
    file: str = ""  # of questions, or of sources; a translation has one for each `{language}`
    targets: tuple[str, ...] = ()  # unless `file` stands for them too
    _: KW_ONLY
    parts: Mapping[str, "Split"] = field(default_factory=dict)  # if it has several, and no `file`
    documents: Documents | None = None  # in place of `file`; `licence` then says where to put them
    pretokenized: bool = False
    select: Selection | None = None  # takes this split's share of a file of questions
    protocol: str | None = None  # unless it is the recipe's
    licence: str = ""  # set if users must get the files themselves: why, and where
    rows: int | None = None  # tells the official files where no checksum is published


@dataclass(frozen=True)
class Corpus:
    name: str
    base: str  # the built-in recipe for its task
    languages: tuple[str, str]
    splits: Mapping[str, Split]  # `train`, `valid`, perhaps `tune`, and each test set
    downloads: Iterable[Download] = ()
    write: Callable[[Path], None] | None = None  # set if the corpus is generated
    read_questions: Callable[[Path], Iterator[Question]] | None = None  # unset for parallel text
    is_masked: bool = False  # whether its text is in lower case, with `#` for each digit

    @property
    def test_sets(self) -> list[str]:
        return [name for name in self.splits if name not in SPLITS]

    @property
    def parts(self) -> dict[str, Split]:
        return {name: x for split in self.splits.values() for name, x in split.parts.items()}

    def archives(self, file: str) -> list[Download]:
        return [download for download in self.downloads if file in download.members]

    def download(self, file: str) -> Download:
        return next(download for download in self.downloads if download.name == file)

    def checksums(self, file: str) -> list[str]:
        """Those of the official file, packed and unpacked, or of its archives."""
        return [
            x
            for one in self.downloads
            if one.name == file or file in one.members
            for x in (one.sha256, one.unpacked_sha256)
        ]

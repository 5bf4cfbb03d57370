"""What a system is, and how a kind of system plugs into recipes and their graphs."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, NoReturn, Protocol, Self

from s2s.s2s_models.settings import ModelSettings, SearchSettings, TrainSettings, bounded
from s2s.tasks.engine.stage import Job, Node, Settings, Stage, Use
from s2s.tasks.text.reader import Reader, Source, TextSettings

USUAL_BEAM = 5
BATCH_SIZE = 64
_USUAL_SHORTLIST = 500


@dataclass(frozen=True, kw_only=True)
class Decoding(SearchSettings):
    # `replace` writes the source word that attention weighs most in place of an unknown word.
    unknown: Literal["keep", "forbid", "replace"] = "keep"
    keep_verbatim: bool = False  # whether an output is given a number or placeholder that it lost
    source_words_only: bool = False
    no_repeats: bool = False
    # A network then scores only so many of the commonest words, and those that suit the source.
    shortlist: int | None = bounded(None, gt=0)
    fast: bool = False  # a shortlist, and on a CPU 8-bit weights
    cuda_graphs: bool = False
    # Each sentence is decoded by itself, and one without words comes back as it is.
    split_sentences: bool = False
    recase: bool = False  # whether Title Case and capitals are read as the training text's case

    def __post_init__(self) -> None:
        if self.listed_words and self.cuda_graphs:
            key = "shortlist" if self.shortlist else "fast"
            raise ValueError(
                f"`{key}` changes the words with each batch. Leave it or `cuda_graphs` out"
            )

    @property
    def listed_words(self) -> int | None:
        return self.shortlist or (_USUAL_SHORTLIST if self.fast else None)


@dataclass(frozen=True)
class Request:
    beam: int
    decoding: Decoding
    pretokenized: bool = False  # if so, the outputs are left tokenized too
    n_best: int = 1
    batch_size: int = BATCH_SIZE
    keep_attention: int = 0  # for so many of the first sources
    mark_ids: bool = False
    refuses_long: bool = False  # no stage does, since its training would then be lost
    on_cut: Callable[[Source], None] = lambda source: None
    advance: Callable[[int], None] = lambda done: None  # is told how many sources are done

    def reader(self, text: TextSettings, pieces: bytes = b"") -> Reader:
        return Reader(text, self.pretokenized, pieces, self.on_cut)


class Attention(NamedTuple):
    """A row of the table ATTENTION, without its number."""

    source: list[str]
    output: list[str]
    weights: list[list[float]]


@dataclass(frozen=True)
class Output:
    text: str
    tokenized: str  # the words as the system produced them, joined by spaces
    features: dict[str, float]  # named parts of the score; `log_prob` is the model's own, if any
    score: float  # what ranked it
    _attention: Attention | None = field(default=None, repr=False, compare=False)
    _mark: str = field(default="", repr=False, compare=False)  # see `marks`
    _length: int = field(default=0, repr=False, compare=False)  # in a network's own tokens


def retokenized(
    lists: list[list[Output]], text: TextSettings, pretokenized: bool
) -> list[list[Output]]:
    """The outputs with the tokens that references get under `text`."""
    split = Reader(text.for_scoring(), pretokenized).target
    return [[replace(one, tokenized=" ".join(split(one.text))) for one in found] for found in lists]


class System(Protocol):
    def decode(self, sources: Sequence[Source], request: Request) -> list[list[Output]]:
        """Returns each raw source's n-best list, best first and never empty."""


class Card(Settings):
    """A package's settings. A kind may add to them."""

    text: TextSettings

    def fitted(self, job: Job) -> Self:
        """A copy with the settings that depend on the package's parts, such as a width."""
        return self


@dataclass(frozen=True)
class Package:
    """What a system's folder holds. A part named `base` or `members/N` is another package."""

    card: Card
    parts: Mapping[str, Path | Use] = field(default_factory=dict)
    stored_as: str = ""  # the kind that loads it, if that is not the system's own


class Builder(Protocol):
    """Adds one system's stages to a recipe's graph. Data stages are shared between systems."""

    name: str
    settings: Any  # of its kind's class
    text: TextSettings
    references: TextSettings  # how they are read to be compared with its tokens
    train: TrainSettings
    phrases_of: str | None
    saved_model: Path | None  # the folder of the one that it continues
    tuning_set: str

    def of(self, system: str) -> "Builder":
        """The builder of another system."""

    def package(self) -> Node: ...

    def stage(
        self, stage: Stage[Any], settings: Settings, inputs: Mapping[str, Path | Use]
    ) -> Node:
        """Adds a stage of this system's own, once."""

    def data_stage(self, node: Node) -> Node:
        """Adds a stage that runs with the data's, before any training."""

    def part(self, package: Package) -> Node:
        """Packages a system that is only a part of this one."""

    def raw(self) -> Use:
        """The training rows as they were written, less those that are empty or held out."""

    def tokens(self) -> Use:
        """The training rows that are kept, as tokens."""

    def encoded(
        self, shared: bool = False, copies: bool = False, pairs: Node | None = None
    ) -> dict[str, Use]:
        """The inputs `vocab`, `train` and `valid`. `pairs` replace the training rows."""

    def pieces(self) -> dict[str, Path | Use]:
        """The input that a reader of subwords needs, if it is one."""

    def ingested(self, name: str) -> list[Node]:
        """All the rows of a held-out set, of which `held_out` may decode only the first."""

    def held_out(self, name: str) -> "HeldOut": ...

    def decodings(self) -> list[Decoding]:
        """Each way in which it is decoded, by itself or within another system."""

    def refuse(self, problem: str) -> NoReturn:
        """Raises an InputError, in which `problem` follows the system's name."""


class HeldOut(NamedTuple):
    parts: list[Node]  # its ingested rows
    protocol: str
    pretokenized: bool
    decoding: Decoding


class Context(NamedTuple):
    """What a kind's `check` knows of the rest of the recipe."""

    has_answers: bool
    has_vectors: bool
    held_out_sets: list[str]
    tuning_protocol: str


class MisfitError(Exception):
    def __init__(self, key: str, problem: str) -> None:
        """`key` is the setting at fault, with dots, and `problem` follows the system's name."""
        super().__init__(problem)
        self.key = key


@dataclass(frozen=True, kw_only=True)
class Kind:
    """All that s2s knows of one value of a system's `model`."""

    settings: type[ModelSettings] = ModelSettings  # its keys in a recipe
    sections: tuple[str, ...] = ()  # which of data, train and decode it reads
    data_keys: tuple[str, ...] = ()  # if it reads only these of `data`
    # With its own defaults for `train` or `decode`, it takes only `inherits` from the recipe's.
    defaults: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    inherits: tuple[str, ...] = ()
    # Of: beam, seeds, network, log_probs, n_best, phrase_table.
    provides: frozenset[str] = frozenset()
    # The settings that name other systems, with what each of those must provide.
    needs: Mapping[str, str] = field(default_factory=dict)
    reads_whole_words: bool = False
    # For `register`: a baseline stands only if no model does, and outputs never.
    role: Literal["model", "baseline", "outputs"] = "model"
    stored_as: str = ""  # its name in a package, if that is another
    check: Callable[[Any, Context], None] = lambda settings, context: None
    build: Callable[[Any, Builder], Package]
    card: type[Card] = Card
    load: Callable[[Path, Any], System]  # from a package's folder and its card


def served_beam(scored: Collection[int]) -> int:
    """Of the widths that a recipe scores, the one that its model uses unless told another."""
    return USUAL_BEAM if USUAL_BEAM in scored else max(scored)

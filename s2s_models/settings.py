"""Settings of the models, the trainer and the search. Nothing here imports torch.

These are plain dataclasses. Recipes check them with pydantic, which reads the bounds in each
field's metadata.
"""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

PAD, UNKNOWN, START, END = range(4)
RESERVED = 4
"""Ids below this are symbols, never words."""

MAX_BEAM = 1000
MAX_LAYERS = 100


def bounded(default: Any, **bounds: float) -> Any:
    return field(default=default, metadata=bounds)


class _Closed:
    __pydantic_config__: ClassVar[dict[str, Any]] = {"extra": "forbid", "allow_inf_nan": False}


class Architecture(_Closed):
    """A system's own settings. `model` names its kind."""

    model: str
    # Whether the model reads both sides through one vocabulary. It is then given ids for
    # copying, and can take pretrained vectors.
    ONE_VOCABULARY: ClassVar[bool] = False

    @property
    def reads_tags(self) -> bool:
        return False


@dataclass(frozen=True, kw_only=True)
class ChoSettings(Architecture):
    """The defaults are those of Cho 2014's RNN Encoder-Decoder, section 4.1.1."""

    model: Literal["cho"]
    encoder: bool = True  # without, it is the RNN language model
    encoder_cell: Literal["paper", "torch"] = "paper"
    embedding: int = bounded(100, gt=0)  # also the rank of the output matrix
    hidden: int = bounded(1000, gt=0)
    maxout: int = bounded(500, gt=0)
    init: Literal["paper", "glorot"] = "paper"
    dropout: float = bounded(0.0, ge=0, lt=1)


@dataclass(frozen=True, kw_only=True)
class SutskeverSettings(Architecture):
    """The defaults are those of Sutskever 2014, section 3.4."""

    model: Literal["sutskever"]
    reverse_source: bool = True
    embedding: int = bounded(1000, gt=0)
    hidden: int = bounded(1000, gt=0)
    layers: int = bounded(4, gt=0, le=MAX_LAYERS)
    init_range: float = bounded(0.08, gt=0)
    dropout: float = bounded(0.0, ge=0, lt=1)
    tie_output: bool = False

    def __post_init__(self) -> None:
        if self.tie_output and self.hidden != self.embedding:
            raise ValueError("tie_output needs `hidden` and `embedding` to be equal")


@dataclass(frozen=True, kw_only=True)
class BahdanauSettings(Architecture):
    """The defaults are those of RNNsearch, in Bahdanau 2015, appendices A.2.3 and B.1."""

    model: Literal["bahdanau"]
    attention: bool = True  # without, it is RNNencdec
    encoder_cell: Literal["paper", "torch"] = "paper"
    embedding: int = bounded(620, gt=0)
    hidden: int = bounded(1000, gt=0)
    alignment: int = bounded(1000, gt=0)
    maxout: int = bounded(500, gt=0)
    step_order: Literal["paper", "groundhog"] = "paper"
    init: Literal["paper", "glorot"] = "paper"
    dropout: float = bounded(0.0, ge=0, lt=1)
    tie_output: bool = False

    def __post_init__(self) -> None:
        if self.tie_output and self.maxout != self.embedding:
            raise ValueError("tie_output needs `maxout` and `embedding` to be equal")


@dataclass(frozen=True, kw_only=True)
class LuongSettings(Architecture):
    """The input-feeding LSTM. The default size is that of Chopra 2016's baseline."""

    model: Literal["luong"]
    embedding: int = bounded(500, gt=0)
    hidden: int = bounded(500, gt=0)
    layers: int = bounded(2, gt=0, le=MAX_LAYERS)
    attention: Literal["dot", "general", "concat"] = "general"
    bidirectional: bool = False  # if set, each direction has half of `hidden`
    dropout: float = bounded(0.0, ge=0, lt=1)
    tie_output: bool = False

    def __post_init__(self) -> None:
        if self.bidirectional and self.hidden % 2:
            raise ValueError("a bidirectional encoder needs an even `hidden`")
        if self.tie_output and self.hidden != self.embedding:
            raise ValueError("tie_output needs `hidden` and `embedding` to be equal")


@dataclass(frozen=True, kw_only=True)
class RushSettings(Architecture):
    """The defaults are those of ABS, in Rush 2015, section 7.2."""

    model: Literal["rush"]
    encoder: Literal["none", "bag", "conv", "attention"] = "attention"
    embedding: int = bounded(200, gt=0)  # D
    hidden: int = bounded(400, gt=0)  # H
    context: int = bounded(5, gt=0, le=100)  # C
    layers: int = bounded(3, gt=0, le=MAX_LAYERS)  # L, of the convolutional encoder
    half_width: int = bounded(2, gt=0, le=100)  # Q, of its filters and of attention's smoothing
    max_norm: float = bounded(1.0, ge=0)  # of an embedding at each epoch's start; 0 for none
    dropout: float = bounded(0.0, ge=0, lt=1)


@dataclass(frozen=True, kw_only=True)
class ChopraSettings(Architecture):
    """The defaults are those of Chopra 2016's RAS-Elman."""

    model: Literal["chopra"]
    cell: Literal["elman", "lstm", "lstm-tanh"] = "elman"  # the paper's LSTM has no last tanh
    hidden: int = bounded(512, gt=0)  # d, also of the embeddings
    half_width: int = bounded(2, ge=0, le=100)  # of the convolution
    positions: int = bounded(100, gt=0)  # later words share the last one's embedding
    init_range: float = bounded(0.1, gt=0)
    dropout: float = bounded(0.0, ge=0, lt=1)


@dataclass(frozen=True, kw_only=True)
class ZhaoSettings(Architecture):
    """The defaults are those of Zhao 2018's full model, s2s-a-at-mp-gsa."""

    ONE_VOCABULARY: ClassVar[bool] = True

    model: Literal["zhao"]
    attention: bool = True  # -a
    answer_tags: bool = True  # -at
    copy: Literal["none", "sum", "maxout"] = "maxout"  # -cp is sum, and -mp is maxout
    self_attention: bool = True  # -gsa
    embedding: int = bounded(300, gt=0)  # pretrained vectors bring their own width
    tag_embedding: int = bounded(3, gt=0)
    hidden: int = bounded(600, gt=0)  # each direction of the encoder has half
    layers: int = bounded(2, gt=0, le=MAX_LAYERS)
    dropout: float = bounded(0.3, ge=0, lt=1)  # between layers
    outer_dropout: float = bounded(0.0, ge=0, lt=1)  # on embeddings and before the softmax

    def __post_init__(self) -> None:
        if self.hidden % 2:
            raise ValueError("the bidirectional encoder needs an even `hidden`")
        if not self.attention and (self.copy != "none" or self.self_attention):
            raise ValueError("without `attention`, set `copy: none` and `self_attention: false`")

    @property
    def reads_tags(self) -> bool:
        return self.answer_tags


ModelSettings = (
    ChoSettings
    | SutskeverSettings
    | BahdanauSettings
    | LuongSettings
    | RushSettings
    | ChopraSettings
    | ZhaoSettings
)

MODELS: dict[str, type[ModelSettings]] = {
    "cho": ChoSettings,
    "sutskever": SutskeverSettings,
    "bahdanau": BahdanauSettings,
    "luong": LuongSettings,
    "rush": RushSettings,
    "chopra": ChopraSettings,
    "zhao": ZhaoSettings,
}
"""Each name is also the module of this package whose `build` makes the model."""


@dataclass(frozen=True, kw_only=True)
class TrainSettings(_Closed):
    epochs: float | None = bounded(None, gt=0)
    steps: int | None = bounded(None, gt=0)
    seed: int = bounded(1, ge=0, lt=2**32)
    unigram_bias: bool = False  # whether the output's bias starts at each word's log-frequency

    batch_size: int = bounded(64, gt=0)
    bucket_batches: int = bounded(100, gt=0)  # how many batches are sorted by length together
    # How a batch is worked through. Only rounding and draws change, so no training goes stale.
    devices: int = bounded(1, gt=0, le=64)  # GPUs of one machine, or else processes
    micro_batch: int | None = bounded(None, gt=0)  # the most pairs on a device at once
    cuda_graphs: bool = False
    shuffle: Literal["each_epoch", "once"] = "each_epoch"

    optimizer: Literal["adam", "sgd", "adadelta"] = "adam"
    rate: float | None = bounded(None, gt=0)  # unset: the optimiser's usual rate
    momentum: float = bounded(0.0, ge=0, lt=1)
    clip_norm: float | None = bounded(None, gt=0)
    loss_per: Literal["token", "sentence"] = "token"
    label_smoothing: float = bounded(0.0, ge=0, lt=1)
    # A step's softmax covers this many words: its targets, and others drawn (Jean et al. 2015).
    sampled_words: int | None = bounded(None, gt=0)
    # `auto` is bf16 on a GPU that has it, and `mixed` also on a CPU where it is faster.
    precision: Literal["auto", "mixed", "fp32", "bf16"] = "auto"

    schedule: Literal["constant", "step", "plateau", "linear"] = "constant"
    warmup_steps: int = bounded(0, ge=0)
    decay: float = bounded(0.5, gt=0, le=1)
    decay_after: float = bounded(0.0, ge=0)  # epochs
    decay_every: float = bounded(1.0, gt=0)  # epochs

    validate_every: int | None = bounded(None, gt=0)  # steps; unset: each epoch
    select_by: str = "perplexity"
    select_among: int = bounded(1, gt=0)  # of this many best checkpoints, the latest is kept
    patience: int | None = bounded(None, gt=0)  # validations without a new best

    def __post_init__(self) -> None:
        if (self.epochs is None) == (self.steps is None):
            raise ValueError("give one of `epochs` and `steps`")
        if self.momentum and self.optimizer != "sgd":
            raise ValueError("`momentum` applies to the optimizer sgd only")
        if self.cuda_graphs and self.devices > 1:
            raise ValueError("`cuda_graphs` needs `devices: 1`")


@dataclass(frozen=True, kw_only=True)
class SearchSettings(_Closed):
    # Hypotheses rank by log-probability / length ** length_penalty; the end symbol counts.
    length_penalty: float = bounded(0.0, ge=0, le=10)
    # An output has at most max_length_ratio × its source's words + max_length_extra words.
    max_length_ratio: float = bounded(2.0, ge=0, le=100)
    max_length_extra: int = bounded(10, ge=0, le=10_000)
    # Whether a hypothesis that ends takes its place with it, until none is left.
    shrink_beam: bool = False
    # Every output has this many words, whatever the limits above, unless no word is allowed.
    fixed_length: int | None = bounded(None, gt=0, le=10_000)
    # Whether to keep only the best of hypotheses that every continuation would score alike.
    merge: bool = False

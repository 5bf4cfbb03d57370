"""Each network's settings. Nothing here imports torch until a network is built."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from s2s.plugins import Catalog
from s2s.s2s_models.settings import ModelSettings, bounded

if TYPE_CHECKING:
    from s2s.s2s_models.interface import Model

MAX_LAYERS = 100


@dataclass(frozen=True, kw_only=True)
class NetworkSettings(ModelSettings):
    SHARES_VOCABULARY: ClassVar[bool] = False  # between sources and targets
    COPIES: ClassVar[bool] = False  # its batches then have `copy_ids`
    TAKES_VECTORS: ClassVar[bool] = False  # pretrained ones, which set its `embedding`
    TAKES_SHORTLIST: ClassVar[bool] = False  # if all its scores come from an `OutputLayer`
    TAKES_CUDA_GRAPHS: ClassVar[bool] = False  # if it reads nothing back from the device
    TRAINING_ONLY = (
        *("dropout", "outer_dropout", "init", "init_range"),
        *("max_norm", "renormalise", "backprop_steps"),
    )

    @property
    def reads_tags(self) -> bool:
        """Whether it needs to know which of a source's words are the answer."""
        return False

    def build(self, source_words: int, target_words: int) -> "Model[Any]":
        """An untrained network for vocabularies of these sizes."""
        raise NotImplementedError(f"{type(self).__name__} has no `build`")

    def rough_weights(self, source_words: int, target_words: int) -> int:
        """About how many weights `build` gives, for `plan`, which does without torch."""
        return 0


class _BuiltIn(NetworkSettings):
    NETWORK: ClassVar[str]  # its module in this folder, and its class
    TAKES_SHORTLIST = TAKES_CUDA_GRAPHS = True

    def build(self, source_words: int, target_words: int) -> "Model[Any]":
        network_class = resolve_name(f"{__package__}.{self.NETWORK}")
        network: Model[Any] = network_class(self, source_words, target_words)
        return network


@dataclass(frozen=True, kw_only=True)
class ChoSettings(_BuiltIn):
    """The defaults are those of Cho 2014's RNN Encoder-Decoder, section 4.1.1."""

    NETWORK = "cho:EncoderDecoder"
    encoder: bool = True  # without, it is the RNN language model
    encoder_cell: Literal["paper", "torch"] = "paper"
    embedding: int = bounded(100, gt=0)  # also the rank of the output matrix
    hidden: int = bounded(1000, gt=0)
    maxout: int = bounded(500, gt=0)
    init: Literal["paper", "glorot"] = "paper"
    dropout: float = bounded(0.0, ge=0, lt=1)

    def rough_weights(self, source_words: int, target_words: int) -> int:
        m, n = self.embedding, self.hidden
        encoder = m * source_words + n * (3 * m + 8 * n + 2 * self.maxout)
        return encoder * self.encoder + 2 * m * target_words + (3 * n + 2 * self.maxout) * (m + n)


@dataclass(frozen=True, kw_only=True)
class SutskeverSettings(_BuiltIn):
    """The defaults are those of Sutskever 2014, section 3.4."""

    NETWORK = "sutskever:DeepLSTM"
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

    def rough_weights(self, source_words: int, target_words: int) -> int:
        m, n = self.embedding, self.hidden
        words = m * (source_words + target_words) + n * target_words * (not self.tie_output)
        return words + 8 * n * (m + n * (2 * self.layers - 1))


@dataclass(frozen=True, kw_only=True)
class BahdanauSettings(_BuiltIn):
    """The defaults are those of RNNsearch, in Bahdanau 2015, appendices A.2.3 and B.1."""

    NETWORK = "bahdanau:RNNsearch"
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

    def rough_weights(self, source_words: int, target_words: int) -> int:
        m, n, pooled, ways = self.embedding, self.hidden, self.maxout, 1 + self.attention
        words = m * (source_words + target_words) + pooled * target_words * (not self.tie_output)
        units = 3 * n * (ways + 1) * (m + n) + (3 * ways + 1) * n * n
        return words + units + 2 * pooled * (m + n + ways * n) + 3 * n * self.alignment * (ways - 1)


@dataclass(frozen=True, kw_only=True)
class LuongSettings(_BuiltIn):
    """The input-feeding LSTM. The default size is that of Chopra 2016's baseline."""

    NETWORK = "luong:InputFeedingLSTM"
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

    def rough_weights(self, source_words: int, target_words: int) -> int:
        m, n = self.embedding, self.hidden
        words = m * (source_words + target_words) + n * target_words * (not self.tie_output)
        return words + 8 * n * m + n * n * (16 * self.layers - 1)


@dataclass(frozen=True, kw_only=True)
class RushSettings(_BuiltIn):
    """The defaults are those of ABS, in Rush 2015, section 7.2."""

    NETWORK = "rush:FeedForwardSummarizer"
    encoder: Literal["none", "bag", "conv", "attention"] = "attention"
    embedding: int = bounded(200, gt=0)  # D
    hidden: int = bounded(400, gt=0)  # H
    context: int = bounded(5, gt=0, le=100)  # C
    layers: int = bounded(3, gt=0, le=MAX_LAYERS)  # L, of the convolutional encoder
    half_width: int = bounded(2, gt=0, le=100)  # Q, of its filters and of attention's smoothing
    max_norm: float = bounded(1.0, ge=0)  # of an embedding at each epoch's start; 0 for none
    # The authors' code validates and saves after that, and leaves the bag encoder's alone.
    renormalise: Literal["paper", "authors"] = "paper"
    dropout: float = bounded(0.0, ge=0, lt=1)

    def rough_weights(self, source_words: int, target_words: int) -> int:
        d, h, reads = self.embedding, self.hidden, self.encoder != "none"
        contexts = (1 + (self.encoder == "attention")) * d * (target_words + self.context * h)
        filters = (self.encoder == "conv") * self.layers * (2 * self.half_width + 1) * h * h
        return contexts + filters + h * (target_words + reads * (source_words + target_words))


@dataclass(frozen=True, kw_only=True)
class ChopraSettings(_BuiltIn):
    """The defaults are those of Chopra 2016's RAS-Elman."""

    NETWORK = "chopra:RecurrentAttentiveSummarizer"
    cell: Literal["elman", "lstm", "lstm-tanh"] = "elman"  # the paper's LSTM has no last tanh
    hidden: int = bounded(512, gt=0)  # d, also of the embeddings
    half_width: int = bounded(2, ge=0, le=100)  # of the convolution
    positions: int = bounded(100, gt=0)  # later words share the last one's embedding
    init_range: float = bounded(0.1, gt=0)
    backprop_steps: int | None = bounded(None, gt=0)  # the gradient stops after each so many words
    dropout: float = bounded(0.0, ge=0, lt=1)

    def rough_weights(self, source_words: int, target_words: int) -> int:
        squares = 2 * self.half_width + 1 + (3 if self.cell == "elman" else 12)
        return self.hidden * (source_words + 3 * target_words + squares * self.hidden)


@dataclass(frozen=True, kw_only=True)
class ZhaoSettings(_BuiltIn):
    """The defaults are those of Zhao 2018's full model, s2s-a-at-mp-gsa."""

    NETWORK = "zhao:QuestionGenerator"
    SHARES_VOCABULARY = COPIES = TAKES_VECTORS = True
    TAKES_SHORTLIST = False

    attention: bool = True  # -a
    answer_tags: bool = True  # -at
    # -cp is sum, and -mp is maxout. A gate weighs two softmaxes, and is not in the paper.
    copy: Literal["none", "sum", "maxout", "gate"] = "maxout"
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

    @property
    def has_self_attention(self) -> bool:
        return self.self_attention

    def rough_weights(self, source_words: int, target_words: int) -> int:
        m, n = self.embedding, self.hidden
        squares = 14 * self.layers - 8 + 5 * self.self_attention + 3 * self.attention
        return m * source_words + n * (target_words + 8 * m + squares * n)


@dataclass(frozen=True, kw_only=True)
class TransformerSettings(_BuiltIn):
    """The defaults are those of the base model, in Vaswani 2017, table 3."""

    NETWORK = "transformer:Transformer"
    layers: int = bounded(6, gt=0, le=MAX_LAYERS)  # N, on each side
    hidden: int = bounded(512, gt=0)  # d_model, also of the embeddings
    feed_forward: int = bounded(2048, gt=0)  # d_ff
    heads: int = bounded(8, gt=0)  # h
    dropout: float = bounded(0.1, ge=0, lt=1)  # P_drop
    norm: Literal["post", "pre"] = "post"  # after each residual sum, or before each sublayer
    share_embedding: bool = True  # between sources and targets (section 3.4)

    def __post_init__(self) -> None:
        if self.hidden % 2 or self.hidden % self.heads:
            raise ValueError("`hidden` must be even, and a multiple of `heads`")

    @property
    def SHARES_VOCABULARY(self) -> bool:  # type: ignore[override]
        return self.share_embedding

    def rough_weights(self, source_words: int, target_words: int) -> int:
        words = source_words + target_words * (not self.share_embedding)
        return self.hidden * (words + self.layers * (12 * self.hidden + 4 * self.feed_forward))


@dataclass(frozen=True, kw_only=True)
class MultihopSettings(_BuiltIn):
    """From no paper. Its sizes are those that learn Multi30k soonest on a CPU."""

    NETWORK = "multihop:Multihop"
    hidden: int = bounded(160, gt=0)  # also of the embeddings; the encoder has half each way
    layers: int = bounded(1, gt=0, le=MAX_LAYERS)  # of each LSTM
    heads: int = bounded(8, gt=0)
    feed_forward: int = bounded(480, gt=0)
    dropout: float = bounded(0.2, ge=0, lt=1)

    def __post_init__(self) -> None:
        if self.hidden % 2 or self.hidden % self.heads:
            raise ValueError("`hidden` must be even, and a multiple of `heads`")

    def rough_weights(self, source_words: int, target_words: int) -> int:
        inner = (6 + 14 * self.layers) * self.hidden + 2 * self.feed_forward
        return self.hidden * (source_words + target_words + inner)


def _accept(name: str, found: Any) -> type[NetworkSettings]:
    if not (isinstance(found, type) and issubclass(found, NetworkSettings)):
        raise TypeError("it is no subclass of NetworkSettings")
    found.check_class()
    return found


NETWORKS = Catalog[type[NetworkSettings]](
    "s2s.networks",
    {
        "cho": ChoSettings,
        "sutskever": SutskeverSettings,
        "bahdanau": BahdanauSettings,
        "luong": LuongSettings,
        "rush": RushSettings,
        "chopra": ChopraSettings,
        "zhao": ZhaoSettings,
        "transformer": TransformerSettings,
        "multihop": MultihopSettings,
    },
    _accept,
)

"""Any network, as a kind of system."""

from dataclasses import replace
from pathlib import Path

from s2s.s2s_models.networks.settings import NetworkSettings
from s2s.tasks.engine.stage import Settings, Use
from s2s.tasks.systems.api import Builder, Context, Kind, MisfitError, Package, System
from s2s.tasks.systems.neural.card import WEIGHTS, NeuralCard
from s2s.tasks.systems.neural.shortlist_candidates import FIND_CANDIDATES
from s2s.tasks.systems.neural.train import TRAIN, TrainStageSettings
from s2s.tasks.systems.phrases.train import phrase_table_of
from s2s.tasks.systems.training import with_metric


def _check(network: NetworkSettings, context: Context) -> None:
    if network.reads_tags and not context.has_answers:
        raise MisfitError("", "reads answers, and the data has none. Set `answer_tags: false`.")
    if context.has_vectors and not network.TAKES_VECTORS:
        raise MisfitError(
            "",
            f"has the model {network.model}, which learns its own embeddings. "
            "Give this system `data: {vocab: {vectors: null}}`.",
        )


def _build(network: NetworkSettings, builder: Builder) -> Package:
    table = phrase_table_of(builder.of(builder.phrases_of), builder) if builder.phrases_of else None
    encoded = builder.encoded(network.SHARES_VOCABULARY, network.COPIES, table)
    stage, metric, valid_text = with_metric(TRAIN, builder)
    inputs = {**encoded, **valid_text, **(builder.pieces() if metric else {})}
    if builder.saved_model:
        inputs["initial"] = builder.saved_model / WEIGHTS
    train = (
        builder.train if network.TAKES_CUDA_GRAPHS else replace(builder.train, cuda_graphs=False)
    )
    settings = TrainStageSettings(model=network, train=train, metric=metric)
    weights = Use(builder.stage(stage, settings, inputs), (WEIGHTS,))

    contents = builder.pieces() | {"weights": weights, "vocab": encoded["vocab"]}
    if network.TAKES_SHORTLIST and any(decoding.listed_words for decoding in builder.decodings()):
        pairs = {name: encoded[name] for name in ("vocab", "train")}
        contents["partners"] = Use(builder.stage(FIND_CANDIDATES, Settings(), pairs))
    return Package(NeuralCard(model=network, text=builder.text), contents)


def _load(folder: Path, card: NeuralCard) -> System:
    from s2s.tasks.systems.neural.system import load  # `plan` must not wait for torch

    return load(folder, card)


NEURAL = Kind(
    sections=("data", "train", "decode"),
    provides=frozenset({"beam", "seeds", "network", "log_probs", "n_best"}),
    stored_as="neural",
    check=_check,
    build=_build,
    card=NeuralCard,
    load=_load,
)

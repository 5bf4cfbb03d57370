"""The stages that build each kind of system, down to its package."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import singledispatch
from pathlib import Path

from s2s.errors import InputError
from s2s.flows.data_graph import DataGraph, parts
from s2s.flows.system_kinds import (
    KINDS,
    CopySettings,
    EnsembleSettings,
    ExtractiveSettings,
    NgramSettings,
    OutputsSettings,
    PrefixSettings,
    RetrievalSettings,
)
from s2s.s2s_models.settings import Architecture, ModelSettings
from s2s.tasks.engine.stage import Node, Use
from s2s.tasks.scoring.held_out import REFERENCE_COLUMNS
from s2s.tasks.stages.ingest_outputs import INGEST_OUTPUTS, IngestOutputsSettings
from s2s.tasks.stages.package import PACKAGE, SYSTEM, PackageSettings
from s2s.tasks.stages.train import TRAIN, MetricSettings, TrainStageSettings
from s2s.tasks.stages.train_ngram import TRAIN_NGRAM, TrainNgramSettings
from s2s.tasks.stages.train_retrieval import TRAIN_RETRIEVAL, TrainRetrievalSettings
from s2s.tasks.stages.tune import TUNE, TuneSettings
from s2s.tasks.stages.vocab import VOCAB
from s2s.tasks.systems.neural_settings import WEIGHTS, NeuralSettings
from s2s.tasks.systems.prefix import PrefixCard
from s2s.tasks.systems.system import (
    BASE,
    MAX_SOURCE_CHARACTERS,
    MEMBERS,
    EnsembleCard,
    SystemSettings,
)
from s2s.tasks.text.vocabulary import SIDES

_Contents = tuple[str, SystemSettings, Mapping[str, Path | Use]]
"""A package's kind, the settings on its card, and its parts."""


def package_of(graph: DataGraph, name: str) -> Node:
    """Adds the system's stages, unless another system has needed them already."""
    if built := next((x for x in graph.nodes if (x.stage, x.system) == (PACKAGE, name)), None):
        return built
    system = graph.recipe.systems[name]
    kind, card, inputs = _contents(system.model, graph, name)
    if "data" in KINDS[system.model.model].sections:
        inputs = {**inputs, **graph.pieces(name)}
    settings = PackageSettings(
        kind=kind,
        system=card,
        decoding=system.decode.decoding,
        pretokenized=bool(graph.data.pretokenized),
    )
    return graph.add(Node(PACKAGE, name, settings, inputs, system=name))


def vocabularies_of(*packages: Node) -> set[Node]:
    return {
        node
        for package in packages
        for node in package.ancestors()
        if node.stage.name == VOCAB.name
    }


@singledispatch
def _contents(model: Architecture, graph: DataGraph, name: str) -> _Contents:
    raise NotImplementedError


@_contents.register
def _neural(model: ModelSettings, graph: DataGraph, name: str) -> _Contents:
    train, text, metric = graph.recipe.systems[name].train, graph.text(name), None
    uses = graph.encoded(name)
    inputs = dict[str, Path | Use](uses)
    if train.select_by != "perplexity":
        protocol, pretokenized = (
            graph.recipe.sections.protocol_of("valid"),
            graph.is_pretokenized("valid"),
        )
        metric = MetricSettings(protocol=protocol, text=text, pretokenized=pretokenized)
        columns = (*text.source_columns, *REFERENCE_COLUMNS)
        inputs |= parts("valid_text", graph.decoded("valid"), columns)
        inputs |= graph.pieces(name)
    training = TrainStageSettings(model=model, train=train.training, metric=metric)
    first = {"initial": saved / WEIGHTS} if (saved := graph.saved_model(name)) else {}
    trained = graph.add(Node(TRAIN, name, training, inputs | first, system=name))
    contents = {"weights": Use(trained, (WEIGHTS,)), "vocab": uses["vocab"]}
    return "neural", NeuralSettings(model=model, text=text), contents


@_contents.register
def _extractive(model: ExtractiveSettings, graph: DataGraph, name: str) -> _Contents:
    base, text = Use(package_of(graph, model.base), (SYSTEM,)), graph.text(name)
    split = graph.data.tuning_split
    settings = TuneSettings(
        **{key: x for key, x in asdict(model).items() if key in TuneSettings.model_fields},
        protocol=graph.recipe.sections.protocol_of(split),
        decoding=graph.recipe.systems[name].decode_on[split].decoding,
        pretokenized=graph.is_pretokenized(split),
    )
    rows = parts("set", graph.decoded(split), (*text.source_columns, *REFERENCE_COLUMNS))
    tuned = graph.add(Node(TUNE, name, settings, {BASE: base, **rows}, system=name))
    return "extractive", SystemSettings(text=text), {BASE: base, "weights": Use(tuned)}


@_contents.register
def _ensemble(model: EnsembleSettings, graph: DataGraph, name: str) -> _Contents:
    packages = [package_of(graph, member) for member in model.members]
    for member, package in zip(model.members, packages, strict=True):
        if len(vocabularies_of(packages[0], package)) > 1 or graph.text(member) != graph.text(name):
            raise InputError(
                f"{graph.recipe.place}: `{name}` needs members that read alike, and "
                f"`{model.members[0]}` and `{member}` do not. Give them the same `data`. "
                "The model zhao has a vocabulary of its own kind."
            )
    card = EnsembleCard(text=graph.text(name), members=len(packages))
    return "ensemble", card, parts(MEMBERS, packages, (SYSTEM,))


@_contents.register
def _ngram(model: NgramSettings, graph: DataGraph, name: str) -> _Contents:
    inputs, settings = graph.encoded(name), TrainNgramSettings(**asdict(model))
    trained = graph.add(Node(TRAIN_NGRAM, name, settings, inputs, system=name))
    contents = {"weights": Use(trained, (WEIGHTS,)), "vocab": inputs["vocab"]}
    return "ngram", SystemSettings(text=graph.text(name)), contents


@_contents.register
def _retrieval(model: RetrievalSettings, graph: DataGraph, name: str) -> _Contents:
    settings = TrainRetrievalSettings(**asdict(model))
    inputs = {"tokens": Use(graph.cleaned(name), SIDES)}
    indexed = graph.add(Node(TRAIN_RETRIEVAL, name, settings, inputs, system=name))
    return "retrieval", SystemSettings(text=graph.text(name)), {"index": Use(indexed)}


@_contents.register
def _prefix(model: PrefixSettings, graph: DataGraph, name: str) -> _Contents:
    return "prefix", PrefixCard(text=graph.text(name), characters=model.characters), {}


@_contents.register
def _copy(model: CopySettings, graph: DataGraph, name: str) -> _Contents:
    return "prefix", PrefixCard(text=graph.text(name), characters=MAX_SOURCE_CHARACTERS), {}


@_contents.register
def _outputs(model: OutputsSettings, graph: DataGraph, name: str) -> _Contents:
    text, contents = graph.text(name), {}
    for split, path in model.files.items():
        sources = parts("sources", graph.decoded(split), text.source_columns)
        inputs: dict[str, Path | Use] = {"outputs": path, **sources}
        settings = IngestOutputsSettings(of_set=split)
        # With the data, so that a file of the wrong length is met before any training.
        node = graph.add(Node(INGEST_OUTPUTS, f"{split}/{name}", settings, inputs), "outputs")
        contents[f"outputs/{split}"] = Use(node)
    return "outputs", SystemSettings(text=text), contents

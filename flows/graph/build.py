"""The one place where a recipe becomes a graph of stages. The graph is plain data."""

from dataclasses import replace
from functools import cache

from s2s.flows.config.load import Recipe
from s2s.flows.config.names import NO_UNK
from s2s.flows.config.protocols import check_protocols, protocol_for
from s2s.flows.graph.data import DataGraph
from s2s.flows.graph.report import report_node
from s2s.flows.graph.systems import SystemBuilder
from s2s.tasks.engine.stage import Node, Use, parts
from s2s.tasks.engine.store import Store
from s2s.tasks.scoring.held_out import REFERENCE_COLUMNS
from s2s.tasks.scoring.protocols import PROTOCOLS
from s2s.tasks.stages.decode import DECODE, DecodeSettings
from s2s.tasks.stages.score import OUTPUT_COLUMNS, SCORE, ScoreSettings
from s2s.tasks.stages.vocab import VOCAB
from s2s.tasks.systems.kinds import SYSTEM

STAGE_ORDER = (
    *("fetch", "synthesize", "ingest", "inspect", "pieces", "spellings", "tokenize", "clean"),
    *("select", "overlap", "hash", "vocab", "subset", "encode", "partners"),
    *("train", "tune", "package"),
    *("decode", "score", "report"),
)


def build_graph(recipe: Recipe, store: Store) -> list[Node]:
    """In running order: all the data first, so that bad input is met before any training."""
    check_protocols(recipe)
    graph = DataGraph(recipe, store)
    for name, system in recipe.systems.items():
        package = SystemBuilder(graph, name).package()
        for test_set in system.decode_on:
            if test_set != "tune":
                _evaluate(graph, name, package, test_set)
            if recipe.sections.score.no_unk and test_set in graph.data.test:
                vocabularies = (
                    node for node in package.ancestors() if node.stage.name == VOCAB.name
                )
                for vocab in sorted(vocabularies, key=lambda node: node.id)[:1]:
                    subset = graph.without_unknown_words(test_set, vocab, name)
                    _evaluate(graph, name, package, test_set, subset)
    graph.add_inspection()
    shared = [*graph.raw.nodes.values(), *(node for node in graph.nodes if node.system is None)]
    shared = _in_stage_order(shared)
    nodes = shared + [node for node in graph.nodes if node.system is not None]
    return [*nodes, report_node(recipe, nodes, store.raw_digest)]


def _in_stage_order(nodes: list[Node]) -> list[Node]:
    """A stage that comes twice, as `clean` does after `select`, waits for what it reads."""

    @cache
    def place(node: Node) -> int:
        own = STAGE_ORDER.index(node.stage.name) if node.stage.name in STAGE_ORDER else 0
        return max([own, *map(place, node.upstream)])

    return sorted(nodes, key=place)


def _evaluate(
    graph: DataGraph, name: str, package: Node, test_set: str, subset: Node | None = None
) -> None:
    """Decode and score a held-out set at every beam. No kind of system is special here.

    `subset` holds its rows without unknown words, which are decoded with that word forbidden.
    """
    sections, decode = graph.recipe.sections, graph.recipe.systems[name].decode_on[test_set]
    ingested, pretokenized = graph.decoded(test_set), graph.data.is_pretokenized(test_set)
    protocol, by_length = sections.protocol_of(test_set), sections.score.by_length
    trained_on = graph.left_out_of(test_set)
    trained_on |= {key: use for key, use in package.inputs.items() if key == "trained_on"}
    if subset:
        ingested, test_set, by_length = [subset], test_set + NO_UNK, None
        decode = replace(decode, unknown="forbid", keep_attention=0)
    sources = parts("sources", ingested, graph.text(name).source_columns)
    compared = parts("references", ingested, REFERENCE_COLUMNS) | sources
    used = [protocol_for(graph.recipe, one) for one in (protocol, *sections.score.also)]
    scoring = SCORE.with_plugins(PROTOCOLS.plugins(protocol, *sections.score.also))
    for beam in sorted(set(decode.beams)):
        searching = DecodeSettings(
            beam=beam,
            decoding=decode.decoding,
            pretokenized=pretokenized,
            keep_attention=decode.keep_attention,
            keep_lists=decode.oracle,
            scored_as=graph.scored_as(name),
        )
        label, read = (
            f"{name}/{test_set}/beam{beam}",
            {"system": Use(package, (SYSTEM,)), **sources},
        )
        decoded = graph.add(
            Node(DECODE, label, searching, read, system=name, test_set=test_set, beam=beam)
        )
        settings = ScoreSettings(
            of=decoded.label,
            protocol=protocol,
            extras=used[0].available_extras(),
            installed=tuple(sorted({tokenizer for one in used for tokenizer in one.installed})),
            also=sections.score.also,
            by_length=by_length,
            text=graph.text(),
            pretokenized=pretokenized,
        )
        inputs = trained_on | compared | {"outputs": Use(decoded, OUTPUT_COLUMNS)}
        inputs |= {"lists": Use(decoded)} if decode.oracle else {}
        if decode.fast:
            inputs["exact"] = Use(graph.add(_exact(decoded)), OUTPUT_COLUMNS)
        graph.add(replace(decoded, stage=scoring, settings=settings, inputs=inputs))


def _exact(fast: Node) -> Node:
    """The same decode with the exact search, whose score stands beside its own."""
    assert isinstance(fast.settings, DecodeSettings)
    plain = fast.settings.model_copy(
        update={"decoding": replace(fast.settings.decoding, fast=False, shortlist=None)}
    )
    unshown = replace(DECODE, shown_in=None)
    return replace(fast, stage=unshown, label=f"{fast.label}/exact", settings=plain)

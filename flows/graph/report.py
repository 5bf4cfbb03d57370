"""The report's node: what it reads, and which published figures this recipe may be set beside."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from s2s.data_specs.published import PAPERS, Row
from s2s.flows.config.data import Preparation
from s2s.flows.config.load import Recipe, load_recipe
from s2s.flows.config.names import NO_UNK
from s2s.flows.config.sweeps import Trials
from s2s.flows.graph.claims import claim_tests
from s2s.flows.graph.official import Digest, official_rows, unofficial_ingests
from s2s.tasks.engine.stage import Node, Use
from s2s.tasks.stages.report import REPORT
from s2s.tasks.stages.report.settings import Decoded, InputNode, Published, ReportSettings, Sweep

_READS = ("ingest", "clean", "select", "overlap", "vocab", "subset", "encode", "train", "decode")
_FILE_KEYS = {"root", "mirror", "train", "valid", "test", "tune", "decoded_valid", "hold_out"}
_FILE_KEYS |= {"drop_overlap"}  # it changes no official corpus


def report_node(recipe: Recipe, nodes: Sequence[Node], digest: Digest) -> Node:
    data, scores = recipe.sections.data, [node for node in nodes if node.stage.name == "score"]
    drawn = {name for name in recipe.families if recipe.systems[name].model.has_self_attention}
    packages = {name: f"package:{name}" for name in sorted(drawn)}
    read = [
        node for node in nodes if node.stage.name in _READS or node.id in packages.values()
    ] + scores
    corpus, unofficial = data.known_corpus, unofficial_ingests(data, nodes, digest)
    settings = ReportSettings(
        title=recipe.name,
        description=recipe.sections.description,
        is_synthetic=bool(corpus and corpus.write),
        is_unofficial=bool(unofficial),
        official_rows={node.id: rows for node in nodes if (rows := official_rows(data, node))},
        inputs=tuple(
            InputNode(
                id=node.id,
                stage=node.stage.name,
                label=node.label,
                is_training=node.dataset == "train",
            )
            for node in read
        ),
        decodes=tuple(_decoded(recipe, score) for score in scores),
        caveats=tuple(
            f"The system {name} {caveat}"
            for name in recipe.families
            if (caveat := recipe.systems[name].model.caveat)
        ),
        claims=tuple(claim_tests(recipe)),
        published=tuple(_published(recipe, nodes, unofficial)),
        self_attending=packages,
        band=recipe.sections.score.by_length,
        sweeps=tuple(_sweep(name, trials) for name, trials in recipe.sweeps.items()),
        limits={
            one.family: limit for one in recipe.systems.values() if (limit := one.data.train.limit)
        },
    )
    return Node(REPORT, recipe.name, settings, {node.id: Use(node) for node in read})


def _sweep(name: str, trials: Trials) -> Sweep:
    def shown(value: Any) -> Any:
        return value if isinstance(value, int | float | str) else json.dumps(value)

    plain = {trial: {key: shown(own[key]) for key in own} for trial, own in trials.items()}
    return Sweep(name=name, trials=plain)


def _decoded(recipe: Recipe, score: Node) -> Decoded:
    assert score.system and score.test_set and score.beam
    return Decoded(
        decode=score.parts("outputs")[0].id,
        score=score.id,
        system=score.system,
        family=recipe.systems[score.system].family,
        test_set=score.test_set,
        beam=score.beam,
        rows=tuple(part.id for part in score.parts("sources")),
        pretokenized=score.settings.model_dump()["pretokenized"],
        exact="".join(part.id for part in score.parts("exact")),
    )


def _published(recipe: Recipe, nodes: Sequence[Node], unofficial: set[Node]) -> Iterator[Published]:
    # A training measures the validation set's perplexity, which has no beam.
    measuring = {(x.system, x.test_set, x.beam): x for x in nodes if x.stage.name == "score"}
    measuring |= {(x.system, "valid", 0): x for x in nodes if x.id == f"train:{x.system}"}
    for name in recipe.sections.papers:
        paper = PAPERS[name]
        for row in paper.rows:
            score = measuring.get((row.system, row.test_set, row.beam))
            datasets = {node for node in score.ancestors() if node.dataset} if score else set()
            if score:
                obstacle = paper.obstacle or _departure(
                    recipe, _papers_recipe(name), row, datasets & unofficial
                )
            else:
                obstacle = _lack(recipe, row)
            for metric, value in zip(row.metrics or paper.metrics, row.values, strict=True):
                yield Published(
                    paper=paper.title,
                    name=row.name,
                    system=row.system,
                    test_set=row.test_set,
                    beam=row.beam,
                    metric=metric,
                    value=value,
                    obstacle=obstacle,
                    datasets=tuple(sorted(node.id for node in datasets)),
                )


def _lack(recipe: Recipe, row: Row) -> str:
    if not row.system:
        return "s2s does not reproduce it"
    if row.system not in recipe.systems:
        return "this run does not have it"
    if not row.beam:
        return "s2s measures perplexity on the validation set"
    return f"not decoded on that set with beam {row.beam}"


@cache
def _papers_recipe(name: str) -> Recipe:
    data = PAPERS[name].data
    return load_recipe(name, [f"data={json.dumps(data)}"] if data else [])


def _departure(recipe: Recipe, paper: Recipe, row: Row, unofficial: set[Node]) -> str:
    """How the run's figure was made otherwise than the paper's, if it was."""
    test_set, unread = row.test_set.removesuffix(NO_UNK), _FILE_KEYS | set(Preparation.model_fields)

    def made(one: Recipe, name: str) -> list[object]:
        system = one.systems[name]
        values = system.values([section for section in system.kind.sections if section != "decode"])
        for hardware in ("seed", "devices", "micro_batch", "cuda_graphs", "precision"):
            values.get("train", {}).pop(hardware, None)
        return [values, *(made(one, other) for other in system.builds_on if other in one.systems)]

    def scored(one: Recipe) -> object:
        decode = one.systems[row.system].decode_on[test_set]
        return one.sections.protocol_of(test_set), replace(decode.decoding, cuda_graphs=False)

    mine, theirs = (one.sections.data.model_dump(exclude=unread) for one in (recipe, paper))
    if unofficial or mine != theirs:
        return "other data"
    if made(recipe, row.system) != made(paper, row.system):
        return "another size or training"
    return "another search or protocol" if row.beam and scored(recipe) != scored(paper) else ""

import random
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from s2s import InputError, load_model
from s2s.flows.config.load import load_recipe
from s2s.s2s_models.ragged import Ragged
from s2s.s2s_models.settings import PAD, RESERVED
from s2s.tasks.systems.kinds import load_system
from s2s.tasks.systems.neural import shortlist_candidates
from tests.building import build, graph_of


def test_candidates_are_the_best_by_a_naive_count_of_dice(monkeypatch):
    monkeypatch.setattr(shortlist_candidates, "_CELLS", 200)
    draw = random.Random(0)
    source, target = (
        [[draw.randrange(1, words) for _ in range(draw.randrange(7))] for _ in range(500)]
        for words in (30, 40)
    )
    source[0], target[0] = [30, 30], [5, 1]
    found = shortlist_candidates.best_candidates(Ragged.of(source), Ragged.of(target), 32, 40)
    counts = [Counter(x for row in side for x in set(row)) for side in (source, target)]
    both = Counter((x, y) for a, b in zip(source, target, strict=True) for x in {*a} for y in {*b})
    for x in range(RESERVED, 30):
        dice = {y: both[x, y] / (counts[0][x] + counts[1][y]) for y in range(RESERVED, 40)}
        assert sorted(dice[y] for y in found[x]) == pytest.approx(sorted(dice.values())[-10:])
    assert sorted(found[30]) == [PAD] * 9 + [5]
    assert not found[[*range(RESERVED), 31]].any()


@pytest.mark.slow
def test_a_shortlist_retrains_nothing_and_bounds_what_a_packaged_model_writes(project, monkeypatch):
    monkeypatch.setattr(shortlist_candidates, "_EACH", 1)
    project.edit("mine.yaml", "data:", "data:\n  tokenizer: moses")
    project.edit("mine.yaml", "decode: {", "decode: {split_sentences: false, ")
    exact = build(project, "package")
    listed = build(project, "package", "decode.shortlist=1")
    assert "partners:luong" not in exact
    assert listed["train:luong"][0].built_at == exact["train:luong"][0].built_at

    folder = listed["package:luong"][1]
    system, table = load_system(folder), np.load(folder / "partners.npy")
    source = system.source.words[0]
    allowed = {system.target.spell(x) for x in [*table[RESERVED], RESERVED]} | {source}

    def written(built):
        (outputs,) = load_model(built["package:luong"][1]).n_best([source], 50)
        return {word for x in outputs for word in x.tokenized.split()}

    assert written(listed) <= allowed
    assert written(exact) - allowed


@pytest.mark.parametrize("setting", ["shortlist=5", "fast=true"])
def test_a_shortlist_with_cuda_graphs_is_refused(project, setting):
    with pytest.raises(InputError, match="Leave it or `cuda_graphs` out"):
        build(project, "package", f"decode.{setting}", "decode.cuda_graphs=true")


@pytest.mark.slow
def test_the_fast_search_is_scored_beside_the_exact_one_and_the_report_gives_its_cost(project):
    wide = "systems.luong={embedding: 96, hidden: 96, train: {steps: 20}}", "decode.beams=3"
    exact, fast = (
        build(project, "score", *wide),
        build(project, "report", *wide, "decode={fast: true, shortlist: 9}"),
    )
    assert fast["train:luong"][0].built_at == exact["train:luong"][0].built_at

    def facts(built, name):
        return built[f"decode:luong/news/{name}"][0].result.facts["mean_log_prob"]

    def scores(built):
        return {x.metric: x.value for x in built["score:luong/news/beam3"][0].result.scores}

    assert facts(exact, "beam3") == facts(fast, "beam3/exact") != facts(fast, "beam3")
    assert facts(fast, "beam3") == pytest.approx(facts(exact, "beam3"), rel=0.1)
    assert scores(fast)["bleu-exact"] == scores(exact)["bleu"]
    report = fast["report:mine"][1]
    row, _ = pd.read_parquet(report / "tables/fast.parquet").to_dict("records")
    assert row["change"] == pytest.approx(scores(fast)["bleu"] - scores(exact)["bleu"])
    for name in ("report.html", "summary.txt"):
        assert "The fast search against the exact one" in (report / name).read_text()

    model, sources = load_model(fast["package:luong"][1]), project.read("test.en").splitlines()
    alone, together = (model.n_best(sources, 1, batch_size=size) for size in (1, 64))
    assert [x.text for (x,) in alone] == [x.text for (x,) in together]
    served = np.mean([x.features["log_prob"] for (x,) in together])
    assert served == pytest.approx(facts(fast, "beam3"))


def test_the_fast_search_tunes_nothing_again_and_passes_by_a_system_without_a_network(project):
    def settings(*more):
        systems = "systems.p={model: phrases}", "systems.plus={model: extractive, base: luong}"
        fixed = "systems.plus.decode.fixed_length=3"
        recipe = load_recipe(str(project.recipe), [*systems, fixed, *more])
        return {x.id: x.settings for x in graph_of(recipe) if x.system == "p" or "tune" in x.id}

    assert {"tune:p", "tune:plus"} <= settings().keys()
    assert settings("decode.fast=true") == settings()

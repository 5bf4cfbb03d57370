import json
from html.parser import HTMLParser

import pandas as pd
import pytest

from s2s.data_specs.published import PAPERS, Paper, Row
from s2s.flows.config.load import load_recipe
from s2s.flows.config.merge import BUILT_IN
from s2s.flows.graph.claims import claim_tests
from s2s.flows.graph.report import _departure, _published
from tests.building import build, graph_of

MARKUP = "<script>alert(1)</script> &amp; <img src=x> $x^$ {{7*7}}"


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.addresses, self.text = [], [], ""
        self.feed((folder / "report.html").read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes).get("class")))
        self.addresses += [x for name, x in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.mark.slow
def test_claims_are_judged_over_seeds_and_text_stays_text(project):
    project.edit("test.en", "\n", f" {MARKUP}\n")
    project.edit("test.fr", "\n", f" {MARKUP}\n")
    claims = [
        {"better": "luong", "than": "copy", "test_set": "valid", "says": MARKUP},
        {"better": "copy", "than": "luong", "test_set": "valid", "metric": "multi-bleu"},
        {"better": "luong", "than": "luong", "than_beam": 1},
    ]
    settings = "systems.copy.model=copy", "seeds=[1, 2, 3]", f"claims={json.dumps(claims)}"
    built = build(project, "report", *settings, "train.epochs=4", "decode.unknown=keep")
    folder = built["report:mine"][1]
    assert len({built[f"train:luong{x}"][1] for x in ("", ".seed2", ".seed3")}) == 3

    judged, scores = (pd.read_parquet(folder / f"tables/{x}.parquet") for x in ("claims", "scores"))
    assert [*judged.verdict] == ["holds", "contradicted", "undecided"]
    bleu = scores.query("test_set == 'valid' and metric == 'bleu'")
    widest = bleu.query("beam == 3").value
    assert len(widest) == 3
    copied = built["score:copy/valid/beam1"][0].result.scores[0].value
    assert judged.difference[0] == pytest.approx(widest.mean() - copied)
    assert ((bleu.low <= bleu.value + 1e-6) & (bleu.value <= bleu.high + 1e-6)).all()

    page = Page(folder)
    assert page.text.count(MARKUP) >= 3
    assert page.tags.count(("script", None)) == 1
    assert all(x.startswith(("data:", "#")) for x in page.addresses)
    assert sum(x.startswith("data:image/svg") for x in page.addresses) >= 3

    # The recipe has no beam of 5, so its model is served with 3.
    best, baseline = pd.read_parquet(folder / "tables/ranking.parquet").itertuples()
    assert (best.system, best.beam, best.seeds, baseline.system) == ("luong", 3, 3, "copy")
    assert best.valid == pytest.approx(widest.mean())
    tested = scores.query("test_set == 'news' and metric == 'bleu' and system != 'copy'")
    greedy, wide = tested.groupby("beam").value.mean()
    for text in (page.text, (folder / "summary.txt").read_text()):
        assert f"luong scores {wide:.2f} bleu (beam 3, mean of 3 seeds)" in text
        assert f"beam 3 makes no clear difference: {wide - greedy:+.2f} [" in text
    assert "one seed" not in page.text + (folder / "summary.txt").read_text()


@pytest.mark.slow
def test_a_question_report_marks_answers_and_draws_self_attention(project, monkeypatch):
    monkeypatch.setenv("PATH", "")  # no Java, so no METEOR, which takes seconds to start
    short = "train.steps=3", "data.valid.limit=20", "data.test.synthetic.limit=20", "decode.beams=1"
    folder = build(project, "report", *short, recipe="demo-questions")["report:demo-questions"][1]
    page = Page(folder)
    assert page.tags.count(("div", "blocks")) == 2
    assert ("mark", "answer") in page.tags
    for text in ("zhao: self-attention", "synthetic data", "With one seed"):
        assert text in page.text


def test_seeds_keep_an_ensembles_members_apart():
    systems = load_recipe("multi30k-study", ["seeds=[1, 2]"]).systems
    assert systems["ensemble.seed2"].model.members == ("reversed.seed2", "reversed-seed2.seed2")
    seeds = [x.train.seed for name, x in systems.items() if name.startswith("reversed")]
    assert seeds == [1, 2, 2, 1002]


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ("than: lung", "Did you mean `luong`?"),
        ("than: luong", "Both sides are the same"),
        ("than: luong, than_beam: 7", "not decoded with beam 7"),
        ("than: luong, than_beam: 1, metric: blue", "Did you mean `bleu`?"),
        ("than: luong, than_beam: 1, test_set: new", "Did you mean `news`?"),
    ],
)
def test_a_claim_that_cannot_be_tested_is_refused(project, claim, message):
    project.edit("mine.yaml", "systems:", f"claims: [{{better: luong, {claim}}}]\nsystems:")
    refusal = project.refusal("plan", project.recipe)
    assert "mine.yaml:12:" in refusal
    assert message in refusal


def test_an_inherited_claim_without_its_system_is_only_listed():
    report = graph_of(load_recipe("multi30k-study", ["systems.forward=null"]))[-1]
    assert [bool(x.obstacle) for x in report.settings.claims] == [True, False, False, False]
    assert all(x.obstacle for x in report.settings.published)


def test_a_published_figure_says_what_the_run_lacks():
    recipe = load_recipe("gigaword-small", ["systems.luong=null"])
    published = _published(recipe, [], set())
    obstacles = {x.name: x.obstacle for x in published if x.metric != "perplexity"}
    assert obstacles["TOPIARY"] == "s2s does not reproduce it"
    assert obstacles["ABS"] == "not decoded on that set with beam 50"
    assert obstacles["Luong-NMT"] == "this run does not have it"


@pytest.mark.parametrize(
    "name", sorted(BUILT_IN.keys() - {"translation", "summarization", "questions"})
)
def test_built_in_claims_and_published_rows_name_real_systems(name):
    recipe = load_recipe(name)
    assert not any(x.obstacle for x in claim_tests(recipe))
    for row in (x for x in (PAPERS[name].rows if name in PAPERS else []) if x.system):
        assert len(row.values) == len(row.metrics or PAPERS[name].metrics)
        decoding = recipe.systems[row.system].decode_on[row.test_set.removesuffix("-no-unk")]
        assert row.beam in (0, *decoding.beams)


@pytest.mark.parametrize(
    ("change", "obstacle"),
    [
        ("train.seed=5", ""),
        ("data.deduplicate=true", "other data"),
        ("data.lowercase=false", "another size or training"),
        ("systems.abs.hidden=10", "another size or training"),
        ("train.epochs=1", "another size or training"),
        ("data.test.duc2004.protocol=gigaword", "another search or protocol"),
    ],
)
def test_a_published_figure_compares_only_with_the_papers_own_setting(change, obstacle):
    row = next(x for x in PAPERS["rush2015"].rows if x.name == "ABS+")
    recipe, paper = load_recipe("rush2015", [change]), load_recipe("rush2015")
    assert _departure(recipe, paper, row, set()) == obstacle


def test_a_published_perplexity_stands_beside_the_trainings_own(project, monkeypatch):
    rows = [Row("LSTM", "luong", x, 0, (27.1,), ("perplexity",)) for x in ("valid", "news")]
    monkeypatch.setitem(PAPERS, "rush2015", Paper("A paper", ("bleu",), rows))
    settings = "train.steps=1", "papers=[rush2015]", "decode.beams=1"
    own = load_recipe(str(project.recipe), settings)
    monkeypatch.setattr("s2s.flows.graph.report._papers_recipe", lambda name: own)
    built = build(project, "report", *settings)
    text = Page(built["report:mine"][1]).text
    assert f"measured {built['train:luong'][0].result.perplexity.value:.2f}" in text
    assert "no: s2s measures perplexity on the validation set" in text

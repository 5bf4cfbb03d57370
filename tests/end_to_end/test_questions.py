import shutil
from itertools import product

import pytest

from s2s.flows.config.load import load_recipe
from tests.end_to_end.views import runs_by_name
from tests.project import Project, stage, stages

SYSTEMS = list(load_recipe("zhao2018-marco").systems)


@pytest.fixture
def marco(tmp_path, capsys, real_data, monkeypatch):
    """The paper's recipe, narrowed, over real records under the official files' names."""
    monkeypatch.setenv("PATH", "")  # no Java, so no METEOR, which takes seconds to start
    for name, sample in [
        ("train_v1.1.json.gz", "msmarco/train_v1.1.sample.json.gz"),
        ("dev_v1.1.json.gz", "msmarco/train_v1.1.head.json.gz"),
        ("glove.840B.300d.txt.gz", "glove/glove.840B.300d.head100.txt.gz"),
    ]:
        shutil.copy(real_data(sample), tmp_path / name)
    project = Project(tmp_path, capsys)
    project.write(
        "mine.yaml",
        "extends: zhao2018-marco\ndata: {root: .}\ntrain: {steps: 2, batch_size: 8}\n"
        "decode: {beams: 2, max_length_extra: 4}\nsystems:\n"
        + "".join(f"  {name}: {{hidden: 8}}\n" for name in SYSTEMS),
    )
    return project


@pytest.mark.long
def test_all_twelve_systems_go_from_ms_marcos_records_to_scores(marco):
    result = marco.json("run")
    scored = {(x["system"], x["test_set"]) for x in result["scores"] if x["metric"] == "bleu4"}
    assert scored == set(product(SYSTEMS, ["valid", "test"]))
    ingested = [stage(result, f"ingest:{split}") for split in ("train", "valid", "test")]
    assert sum(x["rows"] for x in ingested) == 143
    assert sum(x["dropped"] for x in ingested) == 250 - 143

    run = runs_by_name(marco)["mine #1"]
    assert run.data.tags["unofficial"] == "true"
    assert "by_row" in run.data.tags[f"signature/{SYSTEMS[0]}/test/beam2/bleu4"]
    assert any(name.endswith("source_coverage") for name in run.data.metrics)
    assert stages(marco.json("plan"), "stale") == {}

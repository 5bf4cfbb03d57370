import io
import shutil
import sys
from pathlib import Path

import pytest

import s2s
from tests.project import stage


@pytest.fixture
def model(finished):
    return finished.workspace / "models" / "mine" / "luong"


def test_a_copied_model_alone_gives_the_runs_outputs(finished, model, tmp_path):
    decoded = Path(stage(finished.json("run"), "decode:luong/news/beam3")["path"])
    expected = (decoded / "outputs.txt").read_text()
    copy = shutil.copytree(model, tmp_path / "copy")
    shutil.rmtree(finished.workspace)
    for size in (1, 64):
        options = ["--input", finished.folder / "test.en", "--beam", 3, "--batch-size", size]
        assert finished.s2s("generate", copy, *options)[:2] == (0, expected)
    sources = finished.read("test.en").splitlines()
    assert s2s.load_model(copy).generate(iter(sources), beam=3) == expected.splitlines()


def test_one_line_comes_out_for_each_line_in(finished, model, monkeypatch):
    typed = "one two\u2028three four.\n\n   \ntwo\rfour ten zero.".encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed)))
    first, last = s2s.load_model(model).generate(typed.decode().split("\n")[::3])
    assert "" != first != last
    last = last.replace("\r", " ")
    assert finished.s2s("generate", model)[1] == f"{first}\n\n\n{last}\n"


def test_n_best_lists_come_in_mosess_format_from_an_mlflow_uri(finished):
    uri = f"runs:/{finished.json('run')['system_runs']['luong']}/model"
    output = finished.s2s("generate", uri, "--input", finished.folder / "test.en", "--n-best", 2)[1]
    rows = [line.split(" ||| ") for line in output.splitlines()]
    assert [int(row[0]) for row in rows] == sorted([*range(10)] * 2)
    assert rows[0][2].startswith("log_prob= -")
    assert all(float(a[3]) >= float(b[3]) for a, b in zip(rows[::2], rows[1::2], strict=True))


def test_bad_requests_are_refused(finished, model):
    finished.write("long", "one\n" + "x" * 10_001)
    for arguments, message in [
        ([model, "--beam", 0], "from 1 to 1000"),
        ([model, "--beam", 2, "--n-best", 3], "from 1 to the beam"),
        ([model, "--batch-size", 0], "batch size is 0"),
        ([model, "--input", finished.folder / "long"], "long:2: 10,001 characters"),
        (["runs:/nothing/model"], "runs:/RUN_ID/model"),
    ]:
        assert message in finished.refusal("generate", *arguments)
    weights = model / "weights.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4] + b"harm")
    assert "incomplete or damaged" in finished.refusal("generate", model)

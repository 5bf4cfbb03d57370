import json
import subprocess
import sys

import pytest

import s2s


def test_score_prints_metric_to_value_and_ignores_a_byte_order_mark(project):
    project.write("hyp", "a b c d\nw x y z\n")
    project.write("ref", "\ufeffa b c d\r\ne f g h\r\n")
    project.write("other.gz", "a\nw x y z\n")
    files = [project.folder / name for name in ("hyp", "ref", "other.gz")]
    for protocol in ("multi-bleu", "sacrebleu"):
        status, output, log = project.s2s("score", protocol, *files[:2], "--json")
        assert (status, json.loads(output)) == (0, {"bleu": pytest.approx(50)})
        assert f"{protocol}|nrefs:1" in log
    assert project.s2s("score", "sacrebleu", *files)[1].startswith("bleu 100.00  sacrebleu|nrefs:2")


def test_score_refuses_unequal_missing_and_empty_files(project):
    project.write("empty", "")
    hyp, other, lost, empty = (project.folder / x for x in ("test.fr", "valid.fr", "lost", "empty"))
    assert "has 10 lines but" in project.refusal("score", "sacrebleu", hyp, other)
    assert "lost: no such file" in project.refusal("score", "sacrebleu", hyp, lost)
    assert "empty is empty" in project.refusal("score", "sacrebleu", empty, empty)


def test_commands_that_need_earlier_work_say_so(project):
    assert "is not an s2s model" in project.refusal("generate", project.folder)
    assert "is not a workspace" in project.refusal("ui")


def test_plan_needs_no_heavy_library_and_writes_nothing(project):
    program = (
        "import sys; from s2s.flows.cli import main; main(sys.argv[1:]);"
        "print(sorted({'torch', 'prefect', 'mlflow', 'sacremoses', 'spacy', 'openpyxl', 'lxml',"
        "'py3langid', 'pandas'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", program, "plan", "mine.yaml"]
    done = subprocess.run(command, cwd=project.folder, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[0].split() == [
        "ingest:train",
        "stale",
        "not",
        "built",
        "before",
    ]
    counts, needs, heavy = done.stdout.splitlines()[-3:]
    assert (counts, heavy) == ("3 stale, 21 pending, 0 current", "[]")
    assert needs.startswith("Needs about")
    assert not project.workspace.exists()


def test_help_imports_only_the_chosen_command_and_no_heavy_library():
    program = """
import contextlib, sys
from s2s.flows.cli import _COMMANDS, main

def commands():
    return {name for name in _COMMANDS if f"s2s.flows.cli.{name}" in sys.modules}

for command in ["", *_COMMANDS]:
    before = commands()
    with contextlib.suppress(SystemExit):
        main([*command.split(), "--help"])
    assert commands() - before == {command} - {"", "plan"}
assert not {"torch", "prefect", "mlflow"} & set(sys.modules)
"""
    shown = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert "usage: s2s gc [-h] [--workspace DIR] [--keep N]" in shown


def test_the_python_surface():
    flows = {"pipeline", "prepare", "train", "evaluate"}
    assert set(s2s.__all__) == {
        "InputError",
        "S2SError",
        "load_model",
        "score",
        "scores",
        "outputs",
        *flows,
    }
    with pytest.raises(AttributeError):
        _ = s2s.Trainer

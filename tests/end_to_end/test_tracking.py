import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import s2s
from s2s.tasks.engine.mlflow.destination import Destination
from s2s.tasks.engine.workspace import Workspace
from tests.end_to_end.processes import wait_for
from tests.end_to_end.views import (
    flow_runs_of,
    flow_states,
    mlflow_of,
    prefect,
    runs_by_name,
    stage_tasks,
    statuses,
)
from tests.project import stage


def artifacts(client, run, folder=None):
    for item in client.list_artifacts(run.info.run_id, folder):
        yield from artifacts(client, run, item.path) if item.is_dir else [item.path]


def test_the_scores_are_those_of_the_stored_outputs(finished):
    result = finished.json("run")
    folder = Path(stage(result, "decode:luong/news/beam3")["path"])
    outputs = (folder / "outputs.txt").read_text().splitlines()
    expected = s2s.score("sacrebleu", outputs, finished.read("test.fr").splitlines())["bleu"]
    assert expected.value > 30
    place = {"system": "luong", "test_set": "news", "beam": 3, "metric": "bleu"}
    place |= {"trained_on": 0, "left_out": 0}
    assert place | vars(expected) in result["scores"]
    table = pq.ParquetFile(folder / "part-00000.parquet").read().to_pydict()
    assert table["text"] == outputs
    assert all(x < y < 0 for x, y in zip(table["log_prob"], table["score"], strict=True))

    printed = finished.s2s("run", finished.recipe)[1]
    assert "system  test set  metric      greedy  beam 3" in printed
    assert f"{expected.value:.2f}" in printed
    assert "s2s ui --workspace" in printed


def test_mlflow_shows_the_same_whether_a_stage_ran_or_was_reused(finished):
    result = finished.json("run", "--force", "score")
    client, runs = mlflow_of(finished), runs_by_name(finished)
    assert set(statuses(finished).values()) == {"FINISHED"}
    curves = []
    for number in (1, 2):
        parent, child = runs[f"mine #{number}"], runs[f"luong #{number}"]
        assert child.data.tags["mlflow.parentRunId"] == parent.info.run_id
        assert (child.data.params["hidden"], child.data.params["train.rate"]) == ("24", "0.03")
        assert parent.data.metrics["clean/train/rows"] == 400
        assert child.data.metrics["curves/train_tokens_per_second"] > 0
        for run in (parent, child):
            names = {used.dataset.name for used in run.inputs.dataset_inputs}
            assert names == {"train", "valid", "news"}
        for score in result["scores"]:
            key = f"{score['test_set']}/beam{score['beam']}/{score['metric']}"
            assert child.data.metrics[key] == parent.data.metrics[f"luong/{key}"] == score["value"]
            assert child.data.tags[f"signature/{key}"] == score["signature"]
        files = set(artifacts(client, child))
        assert {"model/weights.safetensors", "outputs/news/beam3/outputs.txt"} <= files
        assert child.info.artifact_uri.startswith(finished.workspace.as_uri())
        history = client.get_metric_history(child.info.run_id, "curves/valid_perplexity")
        curves.append([(point.step, point.value) for point in history])
    assert curves[0] == curves[1]
    assert [step for step, _ in curves[0]] == [25, 50, 75]
    assert runs["luong #1"].data.tags["stage/train"] == "ran"
    assert runs["luong #2"].data.tags["stage/train"] == f"reused from {runs['mine #1'].info.run_id}"

    bleu = round(child.data.metrics["news/beam3/bleu"], 2)
    for run in (parent, child):
        metrics = run.data.metrics  # a run's page has them in this order, and Compare sorts them
        assert next(iter(metrics)) == min(metrics) == "0-main/news_bleu"
        assert metrics["0-main/news_bleu"] == bleu
        assert f"{bleu:.2f}" in "".join(run.data.tags["mlflow.note.content"].splitlines()[:4])
    assert parent.data.tags["s2s.best"] == "luong"
    view = client.get_experiment(result["experiment_id"]).tags["mlflow.sharedViewState.s2s"]
    assert "metrics.`0-main/news_bleu`" in json.loads(json.loads(view)["state"])["selectedColumns"]

    rows = client.load_table(
        result["experiment_id"], "outputs/news/beam3/table.json", [child.info.run_id]
    )
    outputs = Path(stage(result, "decode:luong/news/beam3")["path"], "outputs.txt").read_text()
    texts = finished.read("test.en"), finished.read("test.fr"), outputs
    for column, text in zip(("source", "reference", "output"), texts, strict=True):
        assert rows[column].tolist() == text.splitlines()
    assert (rows["score"] == 100).tolist() == (rows["output"] == rows["reference"]).tolist()

    assert parent.outputs.model_outputs == child.outputs.model_outputs
    model = client.get_logged_model(child.outputs.model_outputs[0].model_id)
    assert (model.name, model.status, model.params["hidden"]) == ("luong #2", "READY", "24")
    assert (model.metrics[0].key, model.metrics[0].value) == ("0-main/news_bleu", bleu)
    assert "news/beam1/bleu" in {metric.key for metric in model.metrics}
    kept = finished.workspace / "mlflow/artifacts"
    weights = kept / child.info.run_id / "artifacts/model/weights.safetensors"
    assert weights.samefile(kept / "models" / model.model_id / "artifacts/weights.safetensors")
    loaded = s2s.load_model(f"models:/{model.model_id}", workspace=finished.workspace)
    assert loaded.generate(rows["source"].tolist(), beam=3) == outputs.splitlines()


def test_any_systems_name_is_safe_in_mlflow(finished):
    from s2s.tasks.engine.mlflow.tracking import Tracking

    tracking, client = (
        Tracking(Destination.of(Workspace.at(finished.workspace))),
        mlflow_of(finished),
    )
    name, run_id = "a.rate=0.1,b=c", tracking.open_run("1", "mine", {})
    tracking.log_points(run_id, [(0, {name: 1, name * 20: 2, name * 21: 3})], {name: "tag"})
    model_id = tracking.create_model(run_id, "1", name, {name: {"rate": 0.1}})
    metrics = client.get_run(run_id).data.metrics
    assert (metrics["a.rate_0.1_b_c"], sorted(metrics.values())) == (1, [1, 2, 3])
    assert client.get_logged_model(model_id).name == "a_rate=0_1,b=c"


def test_prefect_shows_each_stage_with_its_edges_and_reused_ones_as_cached(finished):
    finished.edit("mine.yaml", "rate: 0.03", "rate: 0.5")  # the override must undo this
    result = s2s.pipeline(
        finished.recipe,
        overrides={"train.rate": 0.03},
        workspace=finished.workspace,
        force=["vocab "],  # as typed into the run form
    )
    tasks = {task["id"]: task for task in stage_tasks(result["tags"])}
    assert {task["name"]: task["state_name"] for task in tasks.values()} == {
        f"{x['stage']}:{x['label']}": "Completed" if x["stage"] == "vocab" else "Cached"
        for x in result["stages"]
    }
    names = "mine #2", "mine #2", "mine/luong #2", "mine/luong #2"
    assert flow_states(result["tags"]) == [(name, "COMPLETED") for name in names]
    this_run = {"flow_run_id": {"any_": [flow_runs_of(result["tags"])[0]["id"]]}}

    def lines():
        return {log["message"] for log in prefect("logs/filter", logs=this_run)}

    wait_for(
        lambda: lines() >= {"vocab:train: ran (forced)", "train:luong: reused from mine #1"}, 30
    )
    shown = {one["key"]: one["data"] for one in prefect("artifacts/filter", artifacts=this_run)}
    assert shown.keys() == {None, "report-mine"}
    assert f"/#/experiments/1/runs/{result['run_id']}" in shown[None]
    note = runs_by_name(finished)["mine #2"].data.tags["mlflow.note.content"]
    assert f"/runs/flow-run/{result['tags']['s2s.prefect_flow_run']})" in note
    edges = {
        task["name"]: {tasks[edge["id"]]["name"] for edge in task["task_inputs"]["inputs"]}
        for task in tasks.values()
    }
    assert edges["ingest:news"] == set()
    assert edges["train:luong"] == {"vocab:train", "encode:train", "encode:valid"}
    assert edges["score:luong/news/beam3"] == {
        "decode:luong/news/beam3",
        "ingest:news",
        "hash:train",
    }


@pytest.mark.parametrize("deleted", ["run", "experiment"])
def test_what_was_deleted_in_mlflow_is_shown_again_without_rebuilding(finished, deleted):
    first, client = finished.json("run"), mlflow_of(finished)
    getattr(client, f"delete_{deleted}")(first[f"{deleted}_id"])
    second = finished.json("run")
    assert {x["status"] for x in second["stages"]} == {"reused"}
    assert second["run_id"] != first["run_id"]
    assert client.get_run(second["run_id"]).data.metrics["luong/news/beam1/bleu"] > 0


def test_data_that_is_not_the_named_corpus_is_marked(finished, real_data):
    def tags(*arguments):
        root = f"data.root={real_data('multi30k')}"
        command = ["run", "multi30k-small", "--until", "ingest", "--json", "--set", root]
        return json.loads(finished.s2s(*command, *arguments)[1])["tags"]

    assert "unofficial" not in tags()
    assert "unofficial" in tags("--set", "data.train.limit=100")
    test = real_data("multi30k") / "test_2016_flickr"
    swapped = f"data.valid={{source: {test}.en.gz, target: {test}.fr.gz}}"
    assert "unofficial" in tags("--set", swapped)


def test_a_networks_weights_are_stored_once(first_run):
    copies = [*first_run.workspace.rglob("weights.safetensors")]
    assert len(copies) == 5  # trained, packaged, in models/, and MLflow's run and logged model
    assert len({path.stat().st_ino for path in copies}) == 1

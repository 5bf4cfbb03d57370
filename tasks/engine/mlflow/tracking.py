"""Logs to MLflow. Runs are named by id: the fluent API's are per thread."""

import io
import json
import logging
import os
import re
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from inspect import getmembers, isfunction
from itertools import count
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit
from urllib.request import url2pathname

from s2s.errors import S2SError
from s2s.tasks.engine import telemetry
from s2s.tasks.engine.causes import cause_of
from s2s.tasks.engine.digests import digest_of
from s2s.tasks.engine.links import link_or_copy
from s2s.tasks.engine.manifest import flatten
from s2s.tasks.engine.mlflow.destination import Destination
from s2s.tasks.engine.progress import Point
from s2s.tasks.engine.runs import TOKEN, RunRecord, Status

telemetry.switch_off()
# Or each call to a server that is away would hold up a training for four minutes.
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")

from mlflow import MlflowClient  # noqa: E402
from mlflow.entities import (  # noqa: E402
    Dataset,
    DatasetInput,
    InputTag,
    LoggedModelOutput,
    Metric,
    Param,
    RunTag,
)
from mlflow.exceptions import MlflowException  # noqa: E402
from sqlalchemy.exc import SQLAlchemyError  # noqa: E402

# These narrate the set-up, each retry, and the errors that they go on to raise.
logging.getLogger("mlflow.store.db.utils").setLevel(logging.CRITICAL)
logging.getLogger("urllib3.connectionpool").setLevel(logging.ERROR)

_DIGEST_LENGTH = 32  # MLflow keeps at most 36 characters
_KEY_LENGTH = 250
T = TypeVar("T")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (MlflowException, OSError, SQLAlchemyError) as error:
        text = cause_of(error).removeprefix(f"{type(error).__name__}: ")
        if "Max retries exceeded" in text:  # the rest is a chain of nested errors
            text = "the server at MLFLOW_TRACKING_URI does not answer"
        elif re.search(r"error code 40[13] != 200|^UNAUTHENTICATED", text):
            text = (
                "the server at MLFLOW_TRACKING_URI refuses this user. Set "
                "MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, or MLFLOW_TRACKING_TOKEN"
            )
        raise S2SError(f"MLflow failed: {text.rstrip('.')}.") from error


def explaining_errors(cls: type[T]) -> type[T]:
    """Make each method raise MLflow's failures as an S2SError of one line."""
    for name, method in getmembers(cls, isfunction):
        setattr(cls, name, _explained()(method))
    return cls


@explaining_errors
class Tracking:
    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        with destination.opening():
            self._client = MlflowClient(destination.uri, destination.uri)

    def experiment(self, recipe: str) -> str:
        """The id of the recipe's experiment. A deleted one keeps its name, so the next is used."""
        is_served = self._destination.page is not None
        location = None if is_served else self._destination.artifacts.as_uri()
        with self._destination.workspace.lock("mlflow"):
            name, attempts = recipe, count(2)
            while found := self._client.get_experiment_by_name(name):
                if found.lifecycle_stage == "active":
                    return str(found.experiment_id)
                name = f"{recipe} ({next(attempts)})"
            kind = {"mlflow.experimentKind": "custom_model_development"}
            return str(self._client.create_experiment(name, location, kind))

    def open_run(
        self, experiment_id: str, name: str, tags: Mapping[str, str], parent: str | None = None
    ) -> str:
        tags = {**tags, "mlflow.source.name": "s2s", "mlflow.source.type": "JOB"}
        if parent:
            tags["mlflow.parentRunId"] = parent
        return str(self._client.create_run(experiment_id, tags=tags, run_name=name).info.run_id)

    def close_run(self, run_id: str, status: Status, cause: str) -> None:
        if cause:
            self.log_tags(run_id, {"s2s.error": cause[:2000]})
        with redirect_stdout(io.StringIO()):  # MLflow prints a server's links among our results
            self._client.set_terminated(run_id, status)

    def close_open_runs(self, record: RunRecord) -> None:
        """Give the record's status to those of its runs that have none."""
        query = f"tags.`{TOKEN}` = '{record.tags.get(TOKEN)}' and attributes.status = 'RUNNING'"
        for run in self._client.search_runs([record.experiment_id], query):
            self.close_run(run.info.run_id, record.status, record.cause)

    def life_of(self, run_id: str) -> str:
        """`active`, `deleted` or `unknown`."""
        try:
            return str(self._client.get_run(run_id).info.lifecycle_stage)
        except MlflowException as error:
            if error.error_code == "RESOURCE_DOES_NOT_EXIST":
                return "unknown"
            raise

    def registered_sources(self) -> str:
        """The run and the source of every registered model's every version, a line for each."""
        pages = [self._client.search_model_versions()]
        while pages[-1].token:
            pages.append(self._client.search_model_versions(page_token=pages[-1].token))
        return "\n".join(f"{version.run_id} {version.source}" for page in pages for version in page)

    def log_settings(self, run_id: str, settings: Mapping[str, Any]) -> None:
        self._client.log_batch(run_id, params=[Param(*pair) for pair in _params(settings).items()])

    def log_points(
        self,
        run_id: str,
        points: Sequence[Point],
        tags: Mapping[str, str] | None = None,
        model_id: str | None = None,
    ) -> None:
        """Any tags go in the same call. With `model_id`, that logged model gets the points too."""
        now = int(time.time() * 1000)
        metrics = [
            Metric(safe_key(key), row[key], now, step, model_id=model_id)
            for step, row in points
            for key in row
        ]
        named = [RunTag(safe_key(key), value) for key, value in (tags or {}).items()]
        self._client.log_batch(run_id, metrics=metrics, tags=named)

    def log_tags(self, run_id: str, tags: Mapping[str, str]) -> None:
        self.log_points(run_id, [], tags)

    def log_experiment_tag(self, experiment_id: str, key: str, value: str) -> None:
        self._client.set_experiment_tag(experiment_id, key, value)

    def log_dataset(
        self, run_id: str, name: str, digest: str, files: str, rows: int | None, is_training: bool
    ) -> None:
        source, profile = json.dumps({"uri": files}), json.dumps({"num_rows": rows})
        dataset = Dataset(name, digest[:_DIGEST_LENGTH], "local", source, profile=profile)
        context = InputTag("mlflow.data.context", "training" if is_training else "evaluation")
        self._client.log_inputs(run_id, [DatasetInput(dataset, [context])])

    def log_folder(self, run_id: str, folder: Path, shown_in: str) -> None:
        has_weights = any(folder.rglob("*.safetensors"))
        if has_weights and (own := local_folder(self._client.get_run(run_id).info.artifact_uri)):
            _copy_folder(folder, own / shown_in)
        else:
            self._client.log_artifacts(run_id, str(folder), shown_in)

    def log_json(self, run_id: str, name: str, content: Mapping[str, Any]) -> None:
        self._client.log_dict(run_id, dict(content), name)

    def log_text(self, run_id: str, name: str, text: str) -> None:
        self._client.log_text(run_id, text, name)

    def create_model(
        self, run_id: str, experiment_id: str, name: str, settings: Mapping[str, Any]
    ) -> str:
        """A logged model with no files yet. Returns its id."""
        name, tags = re.sub(r"""[/:.%"']""", "_", name), {"s2s.files": f"runs:/{run_id}/model"}
        model = self._client.create_logged_model(
            experiment_id, name, run_id, tags, _params(settings)
        )
        return str(model.model_id)

    def finish_model(self, run_id: str, model_id: str) -> None:
        """Link the run's `model/` into it. A remote one stays empty, or weights would go twice."""
        files = local_folder(self._client.get_run(run_id).info.artifact_uri)
        own = local_folder(self._client.get_logged_model(model_id).artifact_location)
        if files and own:
            _copy_folder(files / "model", own)
        else:
            self.log_model_tags(model_id, {"mlflow.model.isExternal": "true"})
        self._client.finalize_logged_model(model_id, "READY")

    def log_model_tags(self, model_id: str, tags: dict[str, str]) -> None:
        """A model that a user has deleted is passed over."""
        try:
            self._client.set_logged_model_tags(model_id, tags)
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise

    def log_output(self, run_id: str, model_id: str) -> None:
        self._client.log_outputs(run_id, [LoggedModelOutput(model_id, 0)])


def safe_key(name: str) -> str:
    """The name in the characters and the length that MLflow allows a metric, parameter or tag."""
    key = re.sub(r"[^\w./: -]", "_", name)
    return key if len(key) <= _KEY_LENGTH else f"{key[: _KEY_LENGTH - 9]}-{digest_of(name)[:8]}"


def _params(settings: Mapping[str, Any]) -> dict[str, str]:
    return {
        safe_key(key): value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for key, value in flatten(settings)
        if value is not None
    }


def local_folder(uri: str) -> Path | None:
    return Path(url2pathname(urlsplit(uri).path)) if urlsplit(uri).scheme == "file" else None


def _copy_folder(source: Path, target: Path) -> None:
    shutil.copytree(source, target, copy_function=link_or_copy, dirs_exist_ok=True)

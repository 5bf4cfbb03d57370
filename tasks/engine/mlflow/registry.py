"""MLflow's model registry, and copies of the models that a URI names."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from s2s.errors import InputError
from s2s.tasks.engine.digests import digest_of
from s2s.tasks.engine.links import unshare
from s2s.tasks.engine.mlflow.destination import Destination
from s2s.tasks.engine.mlflow.tracking import explaining_errors, local_folder

# isort: split
import mlflow.artifacts  # only after `tracking` has switched its telemetry off
from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

CHAMPION = "champion"
_DIGEST = "s2s.package"
_HAS_WON = "s2s.validation_kept"
_SETS = "validation"


class Version(NamedTuple):
    number: int
    run_id: str
    has_won: bool  # whether it has ever been made the champion

    @classmethod
    def of(cls, found: ModelVersion) -> "Version":
        return cls(int(found.version), found.run_id or "", _HAS_WON in found.tags)


@explaining_errors
class Registry:
    """One registered model. Its name must be plain, since it enters a query."""

    def __init__(self, destination: Destination, name: str) -> None:
        self.name, self._client = name, MlflowClient(destination.uri, destination.uri)
        if not self._client.search_registered_models(f"name = '{name}'"):
            self._client.create_registered_model(name)

    def add(self, run_id: str, digest: str, tags: dict[str, str]) -> Version:
        """Register a system run's model. The same package is never registered twice."""
        query = f"name = '{self.name}' and tags.`{_DIGEST}` = '{digest}'"
        for known in self._client.search_model_versions(query):
            return Version.of(known)
        source = f"{self._client.get_run(run_id).info.artifact_uri}/model"
        if folder := local_folder(source):
            unshare(folder)
        tags = tags | {_DIGEST: digest}
        return Version.of(self._client.create_model_version(self.name, source, run_id, tags))

    def champion(self) -> Version | None:
        number = self._client.get_registered_model(self.name).aliases.get(CHAMPION)
        return Version.of(self._client.get_model_version(self.name, number)) if number else None

    def make_champion(self, version: Version) -> None:
        self._client.set_registered_model_alias(self.name, CHAMPION, str(version.number))
        self._client.set_model_version_tag(self.name, str(version.number), _HAS_WON, "true")

    def describe(self, version: Version, text: str) -> None:
        self._client.update_model_version(self.name, str(version.number), text)

    def keep_sets(self, version: Version, folder: Path) -> None:
        """Store the validation sets on which later versions are compared with this one."""
        self._client.log_artifacts(version.run_id, str(folder), _SETS)

    def kept_sets(self, version: Version, into: Path) -> Path:
        """Download those sets. The folder is missing if the version has none."""
        if version.run_id and self._client.list_artifacts(version.run_id, _SETS):
            self._client.download_artifacts(version.run_id, _SETS, str(into))
        return into / _SETS


def download(uri: str, destination: Destination, folder: Path) -> Path:
    """Copy the files at an MLflow URI, such as `runs:/ID/model`, into `folder`."""
    with _refusing(uri):
        source = _source(uri, destination)
        options = {"dst_path": str(folder), "tracking_uri": destination.uri}
        return Path(mlflow.artifacts.download_artifacts(source, **options))


def kept_copy(uri: str, destination: Destination) -> Path:
    """As `download`, but once for each model, into a folder that `gc` may delete."""
    with _refusing(uri):
        source = _source(uri, destination)
    folder = destination.workspace.store / "tmp" / f"model-{digest_of(source)[:24]}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with (
            destination.workspace.lock(folder.name),
            tempfile.TemporaryDirectory(prefix=folder.name, dir=folder.parent) as scratch,
        ):
            if not folder.exists():
                (into := Path(scratch, "copy")).mkdir()
                shutil.move(download(source, destination, into), folder)
    return folder


def _source(uri: str, destination: Destination) -> str:
    """Where the files lie. An alias may name other files tomorrow, and this does not."""
    if not (destination.shared_uri or destination.database.exists()):
        raise InputError(
            f"{uri}: {destination.workspace.root} holds no MLflow runs. "
            "Name the right --workspace, or set MLFLOW_TRACKING_URI."
        )
    destination.prepare_reading()
    if not uri.startswith("models:/"):
        return uri
    client = MlflowClient(destination.uri, destination.uri)
    name, _, alias = uri.removeprefix("models:/").partition("@")
    name, _, number = name.partition("/")
    if not (alias or number):  # a logged model, whose files on a shared server are its run's
        return f"runs:/{client.get_logged_model(name).source_run_id}/model"
    if alias:
        number = client.get_model_version_by_alias(name, alias).version
    return str(client.get_model_version_download_uri(name, number))


@contextmanager
def _refusing(uri: str) -> Iterator[None]:
    try:
        yield
    except (MlflowException, OSError) as error:
        raise InputError(
            f"{uri}: {str(error).rstrip('.')}. Give runs:/RUN_ID/model with a system's run, "
            "models:/NAME@champion or models:/NAME/VERSION."
        ) from None

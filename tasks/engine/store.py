"""The artifact store. A key points to a manifest, which names an immutable artifact."""

import platform
import shutil
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path

from filelock import Timeout

from s2s.errors import InputError, S2SError
from s2s.tasks.engine.digests import FileDigests, digest_of, folder_digests
from s2s.tasks.engine.manifest import Manifest, changes_since, digests, few, key_of
from s2s.tasks.engine.progress import Reporter
from s2s.tasks.engine.records import Record
from s2s.tasks.engine.stage import Input, Job, Node, Use
from s2s.tasks.engine.workspace import Workspace

UP_TO_DATE, FORCED = "up to date", "forced"


@dataclass(frozen=True)
class Outcome:
    manifest: Manifest
    ran: bool
    reason: str


@dataclass(frozen=True)
class Available:
    """What a node offers to the nodes below it."""

    folder: Path
    outputs: Mapping[str, str]
    manifest: Manifest


class _LastKey(Record):
    key: str


class Store:
    def __init__(self, workspace: Workspace, recipe: str, verify: bool = False) -> None:
        """Artifacts are shared by all recipes. `recipe` only says whose last build to recall."""
        self.workspace, self._root, self._recipe = workspace, workspace.store, recipe
        self._files = FileDigests(workspace, verify)
        self.built: set[str] = set()  # keys, which `force` does not build again

    def folder(self, artifact: str) -> Path:
        return self._root / "artifacts" / artifact

    def work_folder(self, node: Node, inputs: Mapping[str, Input]) -> Path:
        return self._root / "work" / keys_of(node, inputs)[1]

    def available(self, manifest: Manifest) -> Available:
        return Available(self.folder(manifest.artifact), manifest.outputs, manifest)

    def inputs(self, node: Node, available: Mapping[Node, Available]) -> dict[str, Input]:
        return {
            name: _used(source, available[source.node])
            if isinstance(source, Use)
            else Input(source, self.raw_digest(source), source.name)
            for name, source in node.inputs.items()
        }

    def raw_digest(self, path: Path) -> str:
        try:
            return self._files.of(path)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}. Check the path and its rights.") from None

    def find(self, node: Node, inputs: Mapping[str, Input]) -> Manifest | None:
        """The manifest of a build with this key, if its artifact is intact."""
        manifest = self.manifest(key_of(node.stage, node.settings, inputs))
        return manifest if manifest and self._is_intact(manifest) else None

    def last(self, node: Node) -> Manifest | None:
        """What this recipe used for the node the last time."""
        last = _LastKey.load(self._last_path(node))
        return self.manifest(last.key) if last else None

    def remember(self, node: Node, manifest: Manifest) -> None:
        if _LastKey.load(self._last_path(node)) != (last := _LastKey(key=manifest.key)):
            last.save(self._last_path(node))

    def why_stale(self, node: Node, inputs: Mapping[str, Input]) -> str:
        if self.manifest(key_of(node.stage, node.settings, inputs)):
            return "its artifact is missing or damaged"
        if last := self.last(node):
            return few(changes_since(last, node, inputs), "; ") or "its settings changed"
        return "not built before"

    def produce(
        self,
        node: Node,
        inputs: Mapping[str, Input],
        force: bool,
        report: Reporter,
        run_id: str,
        run_number: int | None = None,
    ) -> Outcome:
        """Reuse the node's artifact or build it. Of two processes, one builds and one reuses."""
        key, work_key = keys_of(node, inputs)
        force &= key not in self.built  # two nodes may be the same work
        if not force and (found := self.find(node, inputs)):
            self.remember(node, found)
            return Outcome(found, False, UP_TO_DATE)

        lock = self.workspace.lock(work_key)
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            report.say("waiting for another run that is building this")
            held = lock.acquire()
        with held:
            if not force and (found := self.find(node, inputs)):
                outcome = Outcome(found, False, UP_TO_DATE)
            else:
                reason = FORCED if force else self.why_stale(node, inputs)
                report.say(f"running ({reason})")
                folders = self._root / "tmp" / key, self.work_folder(node, inputs)
                job = Job(inputs, *folders, report, run_number)
                if force:
                    shutil.rmtree(job.work, ignore_errors=True)
                outcome = Outcome(self._build(node, job, key, run_id), True, reason)
                self.built.add(key)
        self.remember(node, outcome.manifest)
        return outcome

    def _build(self, node: Node, job: Job, key: str, run_id: str) -> Manifest:
        shutil.rmtree(job.folder, ignore_errors=True)  # what a killed build left
        job.folder.mkdir(parents=True)
        if node.stage.resume_settings:
            job.work.mkdir(parents=True, exist_ok=True)
        started = time.monotonic()
        try:
            result = node.stage.build(job, node.settings)
            for name, source in node.inputs.items():
                if isinstance(source, Path) and self.raw_digest(source) != job.inputs[name].digest:
                    raise S2SError(f"{source} changed while it was read. Run again.")
            manifest = Manifest(
                stage=node.stage.name,
                version=node.stage.version,
                key=key,
                settings=node.settings.model_dump(mode="json"),
                inputs=digests(job.inputs),
                files=folder_digests(job.folder, self._files.of),
                result=result,
                curves=job.report.points,
                built_by=run_id,
                built_at=datetime.now(UTC).isoformat(timespec="seconds"),
                seconds=time.monotonic() - started,
                libraries=library_versions(),
            )
            self._publish(job.folder, manifest)
        finally:
            job.report.close()
            shutil.rmtree(job.folder, ignore_errors=True)
        return manifest

    def _publish(self, built: Path, manifest: Manifest) -> None:
        """The manifest comes last. Files that a user has put in the folder are left alone."""
        folder = self.folder(manifest.artifact)
        with self.workspace.lock("publish"):  # two keys may give the same content
            if not self._is_intact(manifest):
                for name, digest in manifest.files.items():
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    (built / name).replace(folder / name)
                    self._files.remember(folder / name, digest)  # moving it changed its ctime
        manifest.save(self._manifest_path(manifest.key))

    def _is_intact(self, manifest: Manifest) -> bool:
        folder = self.folder(manifest.artifact)
        return all(
            (folder / name).is_file() and self._files.of(folder / name) == digest
            for name, digest in manifest.files.items()
        )

    def manifest(self, key: str) -> Manifest | None:
        return Manifest.load(self._manifest_path(key))

    def _manifest_path(self, key: str) -> Path:
        return self._root / "keys" / f"{key}.json"

    def _last_path(self, node: Node) -> Path:
        return self._root / "last" / f"{digest_of([self._recipe, node.id])[:32]}.json"


def keys_of(node: Node, inputs: Mapping[str, Input]) -> tuple[str, str]:
    """The key of the build, and the key of its work folder."""
    resumed = (node.stage.resume_settings or (lambda settings: settings))(node.settings)
    return key_of(node.stage, node.settings, inputs), key_of(node.stage, resumed, inputs)


def bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def _used(use: Use, available: Available) -> Input:
    read = [available.outputs[name] for name in use.outputs]
    path = available.folder / use.outputs[0]
    is_one_file = len(read) == 1 and path.is_file()
    return Input(
        path if is_one_file else available.folder,
        digest_of(read),
        use.node.id,
        use.node.origin,
        available.manifest.result,
        available.manifest.curves,
    )


@cache
def library_versions() -> dict[str, str]:
    text = ("sacremoses", "sacrebleu", "sentencepiece", "spacy", "nltk")
    names = ("s2s", "torch", "numpy", "pyarrow", *text)
    return {"python": platform.python_version()} | {name: version(name) for name in names}

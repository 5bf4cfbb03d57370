"""Where each raw input comes from: the user's own path, `data.root`, a download or a generator."""

from pathlib import Path
from typing import NamedTuple

from s2s.data_specs.corpora import CORPORA
from s2s.data_specs.corpora.download import Download, find_copy, find_member
from s2s.data_specs.corpora.glove import VECTORS
from s2s.errors import InputError
from s2s.flows.config.data import Data, key_of_set
from s2s.flows.config.files import Files
from s2s.flows.config.load import Recipe
from s2s.tasks.engine.stage import Node, Use
from s2s.tasks.stages.fetch import FETCH, FetchSettings
from s2s.tasks.stages.synthesize import SYNTHESIZE, SynthesizeSettings

_UNCHECKED = "It has no published checksum, so s2s does not download it. Its address is {}"


class Raw(NamedTuple):
    file: Path | Use
    member: str = ""  # if `file` is an archive

    @property
    def name(self) -> str:
        own = self.file.name if isinstance(self.file, Path) else self.file.outputs[0]
        return self.member or own


class RawFiles:
    def __init__(self, recipe: Recipe) -> None:
        self.nodes: dict[str, Node] = {}  # those that provide a file
        self._place, self._data = recipe.place, recipe.sections.data
        self._corpus = self._data.known_corpus

    def documents(self, split: str, files: Files) -> dict[str, Raw]:
        """An ingest's inputs, if the set is the corpus's original documents. Otherwise none."""
        own, root = self._corpus and self._corpus.splits.get(split), self._data.root
        if files.is_given or not (own and own.documents):
            return {}
        if not (groups := own.documents.find(root) if root else []):
            raise InputError(
                f"{self._place}: `{key_of_set(split)}` has no files. {own.licence} "
                f"{root or 'FOLDER, with --set data.root=FOLDER'}{_way_without(split)}."
            )
        return {
            f"{n}/{k}": Raw(path) for n, group in enumerate(groups) for k, path in enumerate(group)
        }

    def of_split(self, split: str, files: Files) -> dict[str, Raw]:
        """The inputs of an ingest of files. Any file that `files` lacks is the corpus's own."""
        key = key_of_set(split)
        given: dict[str, Path | None]
        official = official_files(self._data, split, files.part)
        if split == "select" and not (files.part or files.file):  # one side may stand for both
            files = files.model_copy(
                update={
                    "source": files.source or files.target[0],
                    "target": files.target or (files.source,),
                }
            )
        if self._data.passage or ("file" in official and not files.is_given):
            given, layout = {"file": files.file}, "{file: FILE}"
            if not files.file and (files.source or files.target):
                raise InputError(
                    f"{self._place}: questions come in one file, a table or in SQuAD's layout. "
                    f"Give `{key}` as {layout}."
                )
        elif files.answer or files.answer_start:
            raise InputError(
                f"{self._place}: `{key}.answer` is for `extends: questions`. Remove it."
            )
        elif files.file:
            return {"table": Raw(files.file)}
        else:
            paths = files.target or [None] * max(1, len(official) - 1)
            targets = {f"target/{n}": path for n, path in enumerate(paths)}
            given = {"source": files.source, **targets}
            layout = "{source: FILE, target: FILE}, or for a table as {file: FILE}"
        for name, path in given.items():
            if path is None and name not in official:
                raise InputError(
                    f"{self._place}: `{key}.{name.partition('/')[0]}` is missing. "
                    f"Give `{key}` as {layout}."
                )
        return {
            name: Raw(path) if path else self._of_corpus(split, official[name])
            for name, path in given.items()
        }

    def vectors(self, named: str | Path) -> Raw:
        if isinstance(named, Path):
            return Raw(named)
        member = f"{named}.txt"
        return Raw(self._obtain(VECTORS[named], member), member)

    def _of_corpus(self, split: str, name: str) -> Raw:
        corpus, root = self._corpus, self._data.root
        assert corpus is not None
        if archives := corpus.archives(name):
            if root and (found := find_member(root, name, archives)):
                return Raw(*found)
            if checked := next((archive for archive in archives if archive.sha256), None):
                return Raw(self._obtain(checked), checked.members[name])
            name, why = archives[0].name, _UNCHECKED.format(archives[0].url)
        elif why := corpus.splits[split].licence:
            if root and (copy := find_copy(root, name)):
                return Raw(copy)
        elif corpus.write:
            stage = SYNTHESIZE.with_plugins(CORPORA.plugins(corpus.name))
            node = Node(stage, corpus.name, SynthesizeSettings(corpus=corpus.name), {})
            return Raw(Use(self.nodes.setdefault(node.id, node), (name,)))
        else:
            return Raw(self._obtain(corpus.download(name)))
        place = root / name if root else f"FOLDER/{name}, with --set data.root=FOLDER"
        raise InputError(f"{name} is missing. {why}. Put the file at {place}{_way_without(split)}.")

    def _obtain(self, download: Download, member: str = "") -> Path | Use:
        root, mirror, name = self._data.root, self._data.mirror, download.name
        if root and (copy := find_copy(root, name, member)):
            return copy
        url = f"{mirror.rstrip('/')}/{name}" if mirror else download.url
        settings = FetchSettings(
            name=name, sha256=download.sha256, url=url, root=root, size=download.size
        )
        node = Node(FETCH, name, settings, {})
        return Use(self.nodes.setdefault(node.id, node), (name,))


def _way_without(split: str) -> str:
    return "" if split in ("train", "valid") else f", or leave it out with {key_of_set(split)}=null"


def official_files(data: Data, split: str, part: str | None = None) -> dict[str, str]:
    """The corpus's file for each of an ingest's inputs."""
    corpus = data.known_corpus
    if corpus is None:
        return {}
    own = corpus.parts[part] if part else corpus.splits.get(split)
    if own is None or own.parts or own.documents:
        return {}
    if own.read:
        return {"file": own.file}
    if own.targets:
        return {"source": own.file} | {f"target/{n}": name for n, name in enumerate(own.targets)}
    source, target = (own.file.format(language=language) for language in data.languages)
    return {"source": source, "target/0": target}

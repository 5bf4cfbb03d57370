"""The start of a recipe's graph: the stages that ingest each set and check it."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any

from s2s.data_specs.corpora import CORPORA
from s2s.data_specs.formats.packing import suffixes
from s2s.flows.config.files import Files
from s2s.flows.config.load import Recipe
from s2s.flows.graph.inputs import Raw, RawFiles, official_files
from s2s.flows.graph.official import is_official
from s2s.tasks.engine.stage import Node, Stage, Use, parts
from s2s.tasks.engine.store import Store
from s2s.tasks.stages import inspect, overlap
from s2s.tasks.stages.ingest import INGEST, INGEST_SHARE, IngestSettings, Share
from s2s.tasks.stages.ingest_documents import INGEST_DOCUMENTS
from s2s.tasks.systems.kinds import plugins_of
from s2s.tasks.text.vocabulary import SIDES


def training_label(limit: int | None) -> str:
    return f"train/first{limit}" if limit else "train"


class SetGraph:
    """Collects nodes. A stage is added when it is first asked for."""

    def __init__(self, recipe: Recipe, store: Store) -> None:
        self._store = store
        self.nodes: list[Node] = []
        self.raw, self.recipe, self.data = RawFiles(recipe), recipe, recipe.sections.data
        self._ingested: dict[str, list[Node]] = {}
        self._overlaps: dict[int | None, dict[str, Use]] = {}
        self._by_id: dict[str, Node] = {}
        # Nodes by their settings and inputs, and by each prefix of their id.
        self._alike: dict[tuple[Hashable, str], list[Node]] = defaultdict(list)

    def add(self, node: Node, *variants: str) -> Node:
        """Systems share an equal node. One that differs under the same label gains a `/variant`."""
        if node.system:
            node = replace(node, stage=node.stage.with_plugins(self.plugins(node.system)))
        work = node.settings.model_dump_json(), frozenset(node.inputs.items())
        for other in self._alike[work, node.id] if variants else ():
            if other.settings == node.settings:
                return other
        for variant in variants:
            if node.id in self._by_id:
                node = replace(node, label=f"{node.label}/{variant}")
        self.nodes.append(node)
        self._by_id.setdefault(node.id, node)
        for start in accumulate(node.id.split("/"), "{}/{}".format):
            self._alike[work, start].append(node)
        return node

    def find(self, stage: Stage[Any], label: str) -> Node | None:
        return self._by_id.get(f"{stage.name}:{label}")

    def plugins(self, system: str) -> set[str]:
        """The plug-ins that the system, or any system that it builds on, comes from."""
        models = (self.recipe.systems[name].model.model for name in self.recipe.lineage(system))
        return {plugin for model in models for plugin in plugins_of(model)}

    def ingested(self, split: str) -> list[Node]:
        if split not in self._ingested:
            self._ingested[split] = self._ingest(split, self.data.files_of(split))
        return self._ingested[split]

    def decoded(self, split: str) -> list[Node]:
        """The rows of a held-out set that systems decode."""
        whole, most = self.ingested(split), self.data.decoded_valid
        if split != "valid" or most is None:
            return whole
        return [self._first(most, whole[0], "valid", None)]

    def training(self, limit: int | None) -> list[Node]:
        """The ingested training files, or the first rows of each."""
        whole = self.ingested("train")
        return [self._first(limit, one, one.label, "train") for one in whole] if limit else whole

    def _first(self, most: int, whole: Node, label: str, dataset: str | None) -> Node:
        limit = whole.settings.model_dump()["limit"]
        if limit and limit <= most:
            return whole
        settings = whole.settings.model_copy(update={"limit": most})
        first = replace(whole, label=f"{label}/first{most}", settings=settings, dataset=dataset)
        return self.add(first, "rows")

    def _ingest(self, split: str, entries: Sequence[Files]) -> list[Node]:
        nodes, labels = list[Node](), set[str]()
        for number, files in enumerate(entries, 1):
            if documents := self.raw.documents(split, files):
                nodes.append(self.add(self._of_documents(split, files, documents)))
                continue
            raw = self.raw.of_split(split, files)
            inputs, names = (
                {key: file.file for key, file in raw.items()},
                [file.name for file in raw.values()],
            )
            label = f"{split}/{files.part or names[0]}" if len(entries) > 1 else split
            origin = ", ".join(names)
            if label in labels:  # the same name in another folder
                label, origin = f"{label}/{number}", f"{origin} (entry {number})"
            labels.add(label)
            settings = IngestSettings(
                limit=files.limit,
                held_out=split not in ("train", "select"),
                members={key: file.member for key, file in raw.items() if file.member},
                has_xml=any(suffixes(Path(name))[0] == ".xml" for name in names),
                columns=files.columns,
                quoted=files.quoted,
                sheet=files.sheet,
                forgives_lines=split == "train" and bool(files.part),
                languages=self.data.language_tags if "table" in raw else None,
            )
            if hashes := self.data.split_ranges.get(split):
                limit = None if split == "train" else self.data.written_for(split)[0].limit
                share = Share(lots=hashes, of_first=files.limit, is_training=split == "train")
                settings = settings.model_copy(update={"share": share, "limit": limit})
            stage = INGEST_SHARE if hashes else INGEST
            if "file" in official_files(self.data, split).keys() & raw.keys():
                stage = stage.with_plugins(CORPORA.plugins(self.data.corpus or ""))
                settings = settings.model_copy(update={"corpus": self.data.corpus, "split": split})
            nodes.append(self.add(Node(stage, label, settings, inputs, origin, dataset=split)))
        return nodes

    def _of_documents(self, split: str, files: Files, documents: dict[str, Raw]) -> Node:
        settings = IngestSettings(
            limit=files.limit, held_out=split != "train", corpus=self.data.corpus, split=split
        )
        inputs, origin = (
            {key: file.file for key, file in documents.items()},
            f"the documents of {split}",
        )
        return Node(INGEST_DOCUMENTS, split, settings, inputs, origin=origin, dataset=split)

    def _own(self, split: str) -> list[int]:
        """The numbers of the set's entries that are the user's own, and no corpus as published."""
        entries = zip(self.ingested(split), self.data.files_of(split), strict=True)
        return [
            number
            for number, (node, files) in enumerate(entries)
            if files.is_given
            and not files.part
            and not (self.data.corpus and is_official(self.data, node, self._store.raw_digest))
        ]

    def _rows_to_drop(self, limit: int | None) -> dict[str, Use]:
        """The input that lists held-out training rows, if any training file may lose rows."""
        if limit not in self._overlaps:
            self._overlaps[limit] = self._overlap(limit)
        return self._overlaps[limit]

    def _overlap(self, limit: int | None) -> dict[str, Use]:
        inputs, tune = parts("train", self.training(limit), overlap.COLUMNS), self.data.tune
        for name in ("valid", *self.data.test, *["tune"] * bool(tune and tune.is_given)):
            inputs |= parts(f"held_out/{name}", self.ingested(name), overlap.COLUMNS)
        losing = self._own("train") if self.data.drop_overlap else []
        settings = overlap.OverlapSettings(drops_from=tuple(losing))
        node = self.add(Node(overlap.FIND_OVERLAP, training_label(limit), settings, inputs))
        return {"held_out": Use(node, (overlap.ROWS_TO_DROP,))} if losing else {}

    def add_inspection(self) -> None:
        own = [
            node
            for split, nodes in self._ingested.items()
            for node, files in zip(nodes, self.data.files_of(split), strict=True)
            if files.is_given and not files.part
        ]
        if own:
            settings = inspect.InspectSettings(
                languages=self.data.languages, with_corpus=bool(self.data.corpus)
            )
            self.add(Node(inspect.INSPECT, "files", settings, parts("rows", own, SIDES)))

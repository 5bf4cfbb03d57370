"""A recipe's keys without its data: the real `key_of`, over stand-ins for the digests."""

from dataclasses import replace
from pathlib import Path

from s2s.flows.config.load import load_recipe
from s2s.tasks.engine.manifest import key_of
from s2s.tasks.engine.stage import Input, Use
from tests.building import graph_of
from tests.compatibility.releases import UNPINNED

_LICENSED = [
    "train/train.article.txt.gz",
    "train/train.title.txt.gz",
    "train/valid.article.filter.txt",
    "train/valid.title.filter.txt",
    "Giga/input.txt",
    "Giga/task1_ref0.txt",
    *(f"DUC{year}/input.txt" for year in (2003, 2004)),
    *(f"DUC{year}/task1_ref{number}.txt" for year in (2003, 2004) for number in range(4)),
]
_PARALLEL = {"source": "source.txt", "target": "target.txt"}
_OWN = {"translation": _PARALLEL, "summarization": _PARALLEL, "questions": {"file": "squad.json"}}

# These stages run again for an input that version 1 lacked, and give the stages below what they
# gave before, if no training row is held out. `test_workspace.py` sees that on real digests.
_ADDED_INPUTS = {("clean", "held_out"), ("package", "trained_on")}


def _empty_file(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    return path


def _users_files(name, folder):
    """Overrides for what a user must supply. With no `root`, any other file is a `fetch`."""
    if name in ("rush2015", "chopra2016", "gigaword-small"):
        for file in _LICENSED:
            _empty_file(folder / file)
        return [f"data.root={folder}"]
    return [
        f"data.{split}.{key}={_empty_file(folder / f'{split}.{file}')}"
        for split in ("train", "valid", "test.own")
        for key, file in _OWN.get(name, {}).items()
    ]


def _as_others_read_it(node):
    """No stage reads what a package has gained since version 1: its beam, and n-best serving."""
    if node.stage.name != "package":
        return node.stage, node.settings
    return replace(node.stage, version=2), node.settings.model_copy(update={"beam": 5})


def keys_of(recipe, folder, overrides=()):
    """Each node's key by its id, for a built-in recipe or a copy. `folder` is for scratch."""
    keys = {}

    def stand_in(source):
        if isinstance(source, Use):
            return " ".join([keys[source.node.id], *source.outputs])
        return source.name

    overrides = [*_users_files(Path(recipe).stem, folder), *overrides]
    for node in graph_of(load_recipe(str(recipe), overrides)):
        if node.stage.name not in (*UNPINNED, "hash"):
            assert node.id not in keys
            inputs = {
                name: Input(Path(), stand_in(used), "")
                for name, used in node.inputs.items()
                if (node.stage.name, name) not in _ADDED_INPUTS
            }
            keys[node.id] = key_of(*_as_others_read_it(node), inputs)
    return keys

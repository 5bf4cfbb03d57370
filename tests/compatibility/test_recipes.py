"""A key that changes makes every user train again, so a release's keys must stay."""

import re

import pytest
import yaml

from tests.compatibility.keys import keys_of
from tests.compatibility.releases import HERE, KEYS, RELEASES, UNPINNED, stored

CHANGELOG = (HERE.parents[1] / "CHANGELOG.md").read_text("utf-8")
# Their defaults may improve. The papers' recipes and the studies have published scores.
FREE = ("translation", "summarization", "questions", "demo", "demo-summaries", "demo-questions")
FROZEN = [(release, name) for release in RELEASES for name in stored(release, KEYS)]


def changed_nodes(release, name, keys):
    """In running order, so the first is the cause. New nodes are no change."""
    pinned = (x for x in stored(release, KEYS)[name].items() if not x[0].startswith(UNPINNED))
    return [node for node, key in pinned if keys.get(node) != key]


@pytest.mark.parametrize(("release", "name"), FROZEN)
def test_a_frozen_recipe_keeps_its_keys(release, name, tmp_path):
    keys = keys_of(HERE / release / "recipes" / f"{name}.yaml", tmp_path)
    assert changed_nodes(release, name, keys) == []


@pytest.mark.parametrize(("release", "name"), [pair for pair in FROZEN if pair[1] not in FREE])
def test_a_built_in_paper_or_study_keeps_its_keys_with_the_changelogs_steps(
    release, name, tmp_path
):
    rows = re.findall(rf"^\| [^|:]*`{name}`[^|]*\|[^|]*\|(.*)\|$", CHANGELOG, re.MULTILINE)
    steps = re.findall(r"`(.*?)`", "".join(rows))
    searching = "package", "decode"  # the steps keep the networks, and not how they are searched
    changed = changed_nodes(release, name, keys_of(name, tmp_path, steps))
    assert [node for node in changed if not (steps and node.startswith(searching))] == []


def test_chopras_recipe_shares_abs_with_rushs(tmp_path):
    rush, chopra = (keys_of(name, tmp_path) for name in ("rush2015", "chopra2016"))
    assert rush["train:abs"] == chopra["train:abs"]


@pytest.mark.parametrize("base", ["translation", "summarization", "questions"])
def test_the_changelogs_steps_give_a_base_its_first_keys(base, tmp_path):
    (row,) = re.findall(rf"^\| `extends: {base}` \|.*", CHANGELOG, re.MULTILINE)
    recipe = yaml.safe_load("\n".join(re.findall(r"`(.*?)`", row)))
    (path := tmp_path / f"{base}.yaml").write_text(yaml.safe_dump(recipe), "utf-8")
    assert changed_nodes("v1", base, keys_of(path, tmp_path)) == []

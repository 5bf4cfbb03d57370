"""A key that changes makes every user train again, so a release's keys must stay."""

import pytest

from tests.compatibility.keys import keys_of
from tests.compatibility.releases import HERE, KEYS, RELEASES, stored

# Their defaults may improve. The papers' recipes and the studies have published scores.
FREE = ("translation", "summarization", "questions", "demo", "demo-summaries", "demo-questions")
FROZEN = [(release, name) for release in RELEASES for name in stored(release, KEYS)]


def changed_nodes(release, name, keys):
    """In running order, so the first is the cause. New nodes are no change."""
    return [node for node, key in stored(release, KEYS)[name].items() if keys.get(node) != key]


@pytest.mark.parametrize(("release", "name"), FROZEN)
def test_a_frozen_recipe_keeps_its_keys(release, name, tmp_path):
    keys = keys_of(HERE / release / "recipes" / f"{name}.yaml", tmp_path)
    assert changed_nodes(release, name, keys) == []


@pytest.mark.parametrize(("release", "name"), [pair for pair in FROZEN if pair[1] not in FREE])
def test_a_built_in_paper_or_study_keeps_its_keys(release, name, tmp_path):
    assert changed_nodes(release, name, keys_of(name, tmp_path)) == []

import json

import pytest

from s2s.errors import InputError
from s2s.tasks.engine.destination import Destination
from s2s.tasks.engine.registry import Registry
from s2s.tasks.engine.tracking import Tracking
from s2s.tasks.engine.workspace import Workspace


def test_a_champions_rows_come_back_unless_a_newer_s2s_kept_them(tmp_path):
    destination = Destination.of(Workspace.at(tmp_path / "workspace"))
    tracking = Tracking(destination)
    run_id = tracking.open_run(tracking.experiment("mine"), "luong #1", {})
    registry = Registry(destination, "mine")
    version = registry.add(run_id, "digest", {})
    (rows := tmp_path / "rows").mkdir()
    (rows / "part").write_text("kept")
    registry.keep_rows(version, [rows])

    assert [(x / "part").read_text() for x in registry.kept_rows(version, tmp_path)] == ["kept"]
    assert json.loads((tmp_path / "validation/format.json").read_text()) == {"format": 1}
    tracking.log_json(run_id, "validation/format.json", {"format": 2})
    with pytest.raises(InputError, match="a newer s2s wrote this"):
        registry.kept_rows(version, tmp_path)

"""For each worker a real Prefect server, and a finished project that each test copies."""

import shutil

import pytest

from s2s.flows.cli import main
from tests.project import Project


@pytest.fixture(scope="session", autouse=True)
def _with_prefect(prefect_api):
    pass


@pytest.fixture(scope="session")
def first_run(tmp_path_factory, prefect_api):
    project = Project(tmp_path_factory.mktemp("first")).create()
    assert main(["run", str(project.recipe), "--workspace", str(project.workspace)]) == 0
    return project


@pytest.fixture
def finished(first_run, tmp_path, capsys):
    """A copy of a project that has run, data and workspace both, under an awkward name."""
    folder = shutil.copytree(first_run.folder, tmp_path / "moved é #1 100%", symlinks=True)
    return Project(folder, capsys)

"""Reading what a project's MLflow and Prefect show."""

import os

import httpx

from s2s.tasks.engine.destination import Destination
from s2s.tasks.engine.workspace import Workspace


def prefect(route, api=None, **body):
    answer = httpx.post(f"{api or os.environ['PREFECT_API_URL']}/{route}", json=body, timeout=60)
    return answer.raise_for_status().json()


def mlflow_of(project):
    from s2s.tasks.engine.tracking import MlflowClient  # from there, so that telemetry is off

    return MlflowClient(Destination.of(Workspace.at(project.workspace)).uri)


def runs_by_name(project):
    client = mlflow_of(project)
    experiments = [experiment.experiment_id for experiment in client.search_experiments()]
    return {run.info.run_name: run for run in client.search_runs(experiments)}


def statuses(project):
    return {name: run.info.status for name, run in runs_by_name(project).items()}

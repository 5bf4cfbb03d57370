"""A package as an MLflow model. Its `MLmodel` names `s2s` as the loader, which leads here."""

import json
import platform
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from s2s.errors import InputError
from s2s.tasks.systems.model import DEFAULT_BEAM, LoadedModel
from s2s.tasks.systems.sources import Given

MLMODEL = "MLmodel"
_TEXT = [{"type": "string", "required": True}]
_WITH_ANSWER = [
    {"name": "context", "type": "string", "required": True},
    {"name": "answer", "type": "string", "required": True},
    {"name": "answer_start", "type": "long", "required": False},
]


def describe_for_mlflow(folder: Path, reads_answers: bool) -> None:
    """It lists no requirements, or MLflow would install whatever an index calls `s2s`."""
    flavor = {"loader_module": "s2s", "python_version": platform.python_version()}
    signature = {
        "inputs": _WITH_ANSWER if reads_answers else _TEXT,
        "outputs": _TEXT,
        "params": [{"name": "beam", "type": "long", "default": DEFAULT_BEAM, "shape": None}],
    }
    described = {
        "flavors": {"python_function": flavor},
        "signature": {name: json.dumps(x) for name, x in signature.items()},
    }
    (folder / MLMODEL).write_text(yaml.safe_dump(described), "utf-8")


class Served:
    def __init__(self, folder: str) -> None:
        self._model = LoadedModel(Path(folder))

    def predict(self, frame: Any, params: Mapping[str, Any] | None = None) -> list[str]:
        """MLflow has made a DataFrame of the input, by the signature."""
        sources: list[Given]
        if self._model._system.reads_answers:
            sources = frame.astype(object).where(frame.notna(), None).to_dict("records")
        elif frame.shape[1] == 1:
            sources = frame.iloc[:, 0].tolist()
        else:
            raise InputError(f"The input has {frame.shape[1]} columns. Give only the sources.")
        return self._model.generate(sources, beam=(params or {}).get("beam", DEFAULT_BEAM))

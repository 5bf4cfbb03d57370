"""`train.init_from`: finds the saved model, and checks that a system can continue it."""

from dataclasses import asdict
from pathlib import Path

from s2s.errors import InputError
from s2s.flows.system_recipe import SystemRecipe
from s2s.tasks.engine.destination import Destination
from s2s.tasks.engine.workspace import Workspace
from s2s.tasks.systems.neural_settings import NeuralSettings
from s2s.tasks.systems.system import CARD, Card
from s2s.tasks.text.reader import TextSettings

_OF_TRAINING = ("dropout", "outer_dropout", "init", "init_range", "max_norm")
_OF_WORDS = ("languages", "tokenizer", "lowercase", "mask_digits")


def saved_model(system: SystemRecipe, text: TextSettings, workspace: Workspace, who: str) -> Path:
    named = system.train.init_from or Path()
    if isinstance(named, str):
        from s2s.tasks.engine.registry import kept_copy  # MLflow takes seconds to import

        folder = kept_copy(named, Destination.of(workspace))
    else:
        folder = named
    card = Card.load(folder / CARD)
    if card is None or card.kind != "neural":
        raise InputError(f"{who} cannot continue {named}, which is no single network. Name one.")
    saved = NeuralSettings.model_validate(card.settings)
    free = (*_OF_TRAINING, *(["embedding"] if system.data.vocab.vectors else []))
    theirs, own = asdict(saved.model), system.values(())
    changes = {key: x for key, x in theirs.items() if key not in free and own.get(key) != x}
    changes |= {
        f"data.{key}": getattr(saved.text, key)
        for key in _OF_WORDS
        if getattr(saved.text, key) != getattr(text, key)
    }
    if changes:
        listed = ", ".join(f"{key}: {x}" for key, x in changes.items())
        raise InputError(f"{who} is not built as {named} is. To continue that, set {listed}.")
    return folder

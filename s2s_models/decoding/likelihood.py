"""How probable a model finds given targets."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from s2s.s2s_models.batches import Corpus, evaluation_order
from s2s.s2s_models.device import Room
from s2s.s2s_models.fast.linear import fixed_weights
from s2s.s2s_models.interface import Model
from s2s.s2s_models.ragged import Rows


@torch.no_grad()
@fixed_weights()
def log_probs(model: Model[Any], corpus: Corpus, batch_size: int) -> NDArray[np.float64]:
    """log p(target | source) for each row, the end symbol included."""
    model.eval()
    found, room = np.zeros(len(corpus)), Room(batch_size)

    def nll(rows: Rows) -> NDArray[np.float32]:
        return model.loss(corpus.batch(rows).to(model.device)).nll.cpu().numpy()

    for rows, losses in room.in_pieces(evaluation_order(corpus, batch_size), nll):
        found[rows] = -losses
    return found


def perplexity(model: Model[Any], corpus: Corpus, batch_size: int) -> float:
    """exp(total loss / target tokens), counting the end symbol."""
    assert corpus.target is not None
    tokens = len(corpus.target.ids) + len(corpus)
    with np.errstate(over="ignore"):  # the trainer reports a model that has diverged
        return float(np.exp(-log_probs(model, corpus, batch_size).sum() / tokens))

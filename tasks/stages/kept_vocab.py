"""The vocabulary of a saved model, for a training that continues it."""

import shutil

import numpy as np
from safetensors import safe_open

from s2s.s2s_models.settings import RESERVED
from s2s.tasks.engine.digests import digest_of
from s2s.tasks.engine.stage import Job, Result, Settings, Stage
from s2s.tasks.text.vocabulary import SIDES, VECTORS, Vocabulary


def _build(job: Job, settings: Settings) -> Result:
    result = Result()
    for side in SIDES:
        shutil.copyfile(job.path(side), job.folder / Vocabulary.file_name(side))
        words = Vocabulary.load(job.folder, side).words
        result.outputs[side], result.facts[f"{side}_words"] = digest_of(words), len(words)
    if "weights" in job.inputs:  # they hold its word vectors, which stay frozen
        with safe_open(job.path("weights"), "numpy") as weights:
            np.save(job.folder / VECTORS, weights.get_tensor("embedding.weight")[RESERVED:])
    return result


KEPT_VOCAB = Stage("vocab", 1, _build)

"""OpenNMT-py in an environment of its own, with s2s's tokens, vocabularies and weights."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch

from s2s.data_specs.formats.lines import write_lines
from s2s.s2s_models.batches import Corpus
from s2s.s2s_models.checkpoint import Weights
from s2s.s2s_models.ragged import Ragged
from s2s.tasks.text.vocabulary import SIDES, Vocabulary

ENVIRONMENT = {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}  # or it cannot open its own checkpoints
TUNED_ALLOCATOR = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**40)}

_NEEDS = "configargparse ctranslate2<5 tensorboard pyonmttok pyyaml sacrebleu rapidfuzz"
_NEEDS += " pyahocorasick fasttext-wheel spacy six numpy"
_SHARED = {
    **{"encoder_type": "brnn", "decoder_type": "rnn", "rnn_type": "LSTM", "input_feed": 1},
    **{"global_attention": "general", "batch_size": 64, "max_grad_norm": 5, "seed": 1},
    **{"num_workers": 0, "train_steps": 10**6, "save_checkpoint_steps": 10**6},
    **{"src_vocab_size": 10**6, "tgt_vocab_size": 10**6},
}
SMALL = {"layers": 1, "hidden_size": 256, "word_vec_size": 256, "dropout": [0.2]}
SMALL |= {"optim": "adam", "learning_rate": 0.002}
ZHAO = {"layers": 2, "hidden_size": 600, "word_vec_size": 300, "dropout": [0.3]}
ZHAO |= {"optim": "sgd", "learning_rate": 0.1, "copy_attn": True, "reuse_copy_attn": True}
ZHAO |= {"share_vocab": True, "share_embeddings": True}


def tuned(steps_per_epoch: int, epochs: int) -> dict[str, Any]:
    """The best that we found for a short training. docs/performance.md has the others tried."""
    steps = steps_per_epoch * epochs
    return {
        **{"layers": 1, "hidden_size": 192, "word_vec_size": 192, "global_attention": "mlp"},
        **{"share_decoder_embeddings": True, "label_smoothing": 0.1, "dropout": [0.2]},
        **{"optim": "adam", "learning_rate": 0.004, "learning_rate_decay": 0.7},
        **{"start_decay_steps": steps * 3 // 5, "decay_steps": steps // 20},
        **{"train_steps": steps, "save_checkpoint_steps": steps},
    }


def install(folder: Path) -> Path:
    """Returns its Python. It gets this torch, not the old one that it pins."""
    python, done = folder / "bin/python", folder / "installed"
    if not done.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        same_torch = f"torch=={torch.__version__.partition('+')[0]}"
        for packages in ([same_torch], _NEEDS.split(), ["--no-deps", "OpenNMT-py==3.5.1"]):
            pip = [python, "-m", "pip", "install", "--quiet", *packages]
            subprocess.run(pip, check=True, stdout=sys.stderr)
        done.touch()
    return python


def write_config(
    folder: Path, model: dict[str, Any], vocab: Path, train: Corpus, valid: Corpus
) -> Path:
    folder.mkdir(exist_ok=True)
    config, data = _SHARED | model, {"corpus_1": {}, "valid": {}}
    for side, short in zip(SIDES, ("src", "tgt"), strict=True):
        vocabulary = Vocabulary.load(vocab, side)
        write_lines(words := folder / f"words.{short}", vocabulary.words)
        config[f"{short}_vocab"] = str(words)
        for name, corpus in zip(data, (train, valid), strict=True):
            write_lines(
                path := folder / f"{name}.{short}", _spelt(getattr(corpus, side), vocabulary)
            )
            data[name][f"path_{short}"] = str(path)
    config |= {"data": data, "bucket_size": len(train), "save_model": str(folder / "model")}
    (folder / "config.yaml").write_text(json.dumps(config))
    return folder / "config.yaml"


def _spelt(column: Ragged, vocabulary: Vocabulary) -> list[str]:
    """An id past the vocabulary is one of its row's own words, which can only be copied."""
    return [
        " ".join(
            vocabulary.spell(token) if token < len(vocabulary) else f"own{token}"
            for token in row.tolist()
        )
        for row in np.split(column.ids, column.offsets[1:-1])
    ]


def renamed(ours: Weights) -> Weights:
    """The weights of the small model, as OpenNMT-py lays them out."""

    def by_word(name: str) -> torch.Tensor:
        return torch.cat([ours[name][[1, 0]], ours[name][2:]])  # its unknown word comes first

    fed, recurrent = ours["decoder.0.weight"].chunk(2, 1)
    table, encoder = "embeddings.make_embedding.emb_luts.0.weight", "encoder.layers.0."
    return {
        k.replace(encoder, "encoder.rnn."): weight for k, weight in ours.items() if encoder in k
    } | {
        f"encoder.{table}": by_word("source_embedding.weight"),
        f"decoder.{table}": by_word("target_embedding.weight"),
        "decoder.rnn.layers.0.weight_ih": torch.cat([ours["word_gates.weight"], fed], 1),
        "decoder.rnn.layers.0.weight_hh": recurrent,
        "decoder.rnn.layers.0.bias_ih": ours["decoder.0.bias"],
        "decoder.rnn.layers.0.bias_hh": torch.zeros_like(ours["decoder.0.bias"]),
        "decoder.attn.linear_in.weight": ours["key.weight"].T,
        "decoder.attn.linear_out.weight": ours["combine.weight"],
        "decoder.attn.linear_out.bias": ours["combine.bias"],
        "generator.weight": by_word("output.weight"),
        "generator.bias": by_word("output.bias"),
    }

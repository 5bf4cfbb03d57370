"""A pretrained model's search on a CPU, against Transformers' own `generate`, taking turns.

Both translate every fifth row of Multi30k's test2016, in sorted batches of 32.
"""

import json
import os
import time
from argparse import ArgumentParser
from collections import defaultdict
from pathlib import Path
from typing import Any

import sacrebleu
import torch
from huggingface_hub import snapshot_download

from s2s.data_specs.formats.lines import read_parallel
from s2s.tasks.systems.api import Decoding, Request
from s2s.tasks.systems.pretrained import engine
from s2s.tasks.systems.pretrained.inputs import Reading
from s2s.tasks.systems.pretrained.system import PretrainedSystem
from s2s.tasks.text.reader import Source, TextSettings

_NAME, _PROMPT, _BATCH = "google-t5/t5-small", "translate English to French: ", 32
_DECODING = Decoding(length_penalty=1, max_length_ratio=2, max_length_extra=20)


def ours(system: PretrainedSystem, sources: list[str], beam: int) -> list[str]:
    lists = system.decode([*map(Source, sources)], Request(beam, _DECODING))
    return [found[0].text for found in lists]


@torch.inference_mode()
def plain(system: PretrainedSystem, sources: list[str], beam: int) -> list[str]:
    batch = system.tokenizer([_PROMPT + x for x in sources], padding=True, return_tensors="pt")
    beams = {"num_beams": beam, "early_stopping": True} if beam > 1 else {}
    found = system.model.generate(**batch, max_new_tokens=200, **beams)
    return [x.strip() for x in system.tokenizer.batch_decode(found, skip_special_tokens=True)]


def race(system: PretrainedSystem, pairs: list[tuple[str, ...]], beam: int) -> dict[str, Any]:
    seconds, outputs = defaultdict[str, float](float), defaultdict[str, list[str]](list)
    for start in range(0, len(pairs), _BATCH):
        for name, decode in (("s2s", ours), ("generate", plain)):
            started = time.perf_counter()
            outputs[name] += decode(system, [x for x, _ in pairs[start : start + _BATCH]], beam)
            seconds[name] += time.perf_counter() - started
    references = [[target for _, target in pairs]]
    return {
        "beam": beam,
        "ratio": round(seconds["generate"] / seconds["s2s"], 2),
        "a_second": {name: round(len(pairs) / seconds[name], 1) for name in seconds},
        "equal_outputs": sum(a == b for a, b in zip(*outputs.values(), strict=True)),
        "bleu": {x: round(sacrebleu.corpus_bleu(outputs[x], references).score, 2) for x in outputs},
    }


def main() -> None:
    parser, data = ArgumentParser(description=__doc__), os.environ.get("S2S_DATA")
    parser.add_argument(
        "--data", type=Path, default=data, required=not data, help="holds multi30k/"
    )
    files = [parser.parse_args().data / f"multi30k/test_2016_flickr.{x}.gz" for x in ("en", "fr")]
    pairs = sorted([*read_parallel(files)][::5], key=lambda pair: len(pair[0]))
    folder = Path(snapshot_download(_NAME, allow_patterns=["*.json", "*.model", "*.safetensors"]))
    system = PretrainedSystem(
        engine.open_model(folder, _NAME),
        engine.open_tokenizer(folder, _NAME),
        Reading(prompt=_PROMPT, max_tokens=512, is_fine_tuned=False),
        TextSettings(languages=("en", "fr")),
    )
    ours(system, ["A dog."], 1)  # which converts the model
    for beam in (1, 5):
        print(json.dumps(race(system, pairs, beam)), flush=True)


if __name__ == "__main__":
    main()

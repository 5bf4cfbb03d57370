"""A pretrained model's search on a CPU, against Transformers' own `generate`, taking turns.

Both translate every fifth row of Multi30k's test2016, in sorted batches of 32.
"""

import time
from collections import defaultdict
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from sacrebleu import corpus_bleu
from versus.races import Race
from versus.turns import Turn

from s2s.data_specs.formats.lines import read_parallel
from s2s.tasks.systems.api import Decoding, Request
from s2s.tasks.systems.pretrained import engine
from s2s.tasks.systems.pretrained.inputs import Reading
from s2s.tasks.systems.pretrained.system import PretrainedSystem
from s2s.tasks.text.reader import Source, TextSettings

_NAME, _PROMPT, _BATCH = "google-t5/t5-small", "translate English to French: ", 32
_DECODING = Decoding(length_penalty=1, max_length_ratio=2, max_length_extra=20)


def ours(system: PretrainedSystem, sources: list[str], beam: int, fast: bool = False) -> list[str]:
    lists = system.decode([*map(Source, sources)], Request(beam, replace(_DECODING, fast=fast)))
    return [found[0].text for found in lists]


@torch.inference_mode()
def plain(system: PretrainedSystem, sources: list[str], beam: int) -> list[str]:
    batch = system.tokenizer([_PROMPT + x for x in sources], padding=True, return_tensors="pt")
    beams = {"num_beams": beam, "early_stopping": True} if beam > 1 else {}
    found = system.model.generate(**batch, max_new_tokens=200, **beams)
    return [x.strip() for x in system.tokenizer.batch_decode(found, skip_special_tokens=True)]


def races(data: Path, rounds: int, cores: int) -> dict[str, Race]:
    """Each round takes its own part of the rows."""
    torch.set_num_threads(cores)
    files = [data / f"multi30k/test_2016_flickr.{x}.gz" for x in ("en", "fr")]
    pairs = sorted([*read_parallel(files)][::5], key=lambda pair: len(pair[0]))
    batches = [pairs[start : start + _BATCH] for start in range(0, len(pairs), _BATCH)]
    parts = [batches[start::rounds] for start in range(min(rounds, len(batches)))]
    references = [target for part in parts for batch in part for _, target in batch]
    system, found = _system(), {}
    searches = {"exact": ours, "fast": partial(ours, fast=True), "generate": plain}
    for search in searches.values():
        search(system, ["A dog."], 1)  # which converts the model
    for beam, suffix in ((5, ""), (1, "_greedy")):
        turns, outputs = defaultdict[str, list[Turn]](list), defaultdict[str, list[str]](list)
        for part, (name, search) in product(parts, searches.items()):
            started = time.perf_counter()
            lines = [x for batch in part for x in search(system, [x for x, _ in batch], beam)]
            turns[name].append(Turn(time.perf_counter() - started, 0, {"done": len(lines)}))
            outputs[name] += lines
        for name in ("exact", "fast"):
            sides = {"s2s": outputs[name], "generate": outputs["generate"]}
            facts = {
                "bleu": {x: round(corpus_bleu(sides[x], [references]).score, 2) for x in sides},
                "equal_outputs": sum(a == b for a, b in zip(*sides.values(), strict=True)),
            }
            own = {"s2s": turns[name], "generate": turns["generate"]}
            found[f"pretrained_{name}{suffix}"] = Race(None, own, facts)
    return found


def _system() -> PretrainedSystem:
    folder = Path(snapshot_download(_NAME, allow_patterns=["*.json", "*.model", "*.safetensors"]))
    return PretrainedSystem(
        engine.open_model(folder, _NAME),
        engine.open_tokenizer(folder, _NAME),
        Reading(prompt=_PROMPT, max_tokens=512, is_fine_tuned=False),
        TextSettings(languages=("en", "fr")),
    )

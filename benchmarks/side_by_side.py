"""Whether a run leaves a core idle, or fights for a busy one. It needs two idle cores.

Each figure is a ratio of wall times, of whole commands in fresh workspaces.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

_RECIPE = """extends: translation
data:
  languages: [en, fr]
  train: {{source: '{0}/train.en.gz', target: '{0}/train.fr.gz', limit: 12000}}
  valid: {{source: '{0}/val.en.gz', target: '{0}/val.fr.gz', limit: 200}}
  test: {{test2016: {{source: '{0}/test_2016_flickr.en.gz', target: '{0}/test_2016_flickr.fr.gz'}}}}
train: {{epochs: 1}}
systems:
  first: {{model: luong, layers: 1, embedding: 256, hidden: 256}}
  second: {{model: luong, layers: 1, embedding: 256, hidden: 256, train: {{seed: 2}}}}
"""
_LIMITS = "OMP_NUM_THREADS", "S2S_JOBS"
_BOTH, _FIRST, _SECOND = [], ["--set=systems.second=null"], ["--set=systems.first=null"]


def seconds(corpus: Path, *runs: list[str], one_thread: bool = False) -> float:
    """Until the last of `runs`, which start together, has ended."""
    variables = {name: value for name, value in os.environ.items() if name not in _LIMITS}
    variables |= {"CUDA_VISIBLE_DEVICES": ""}
    variables |= {"OMP_NUM_THREADS": "1"} if one_thread else {}
    with TemporaryDirectory() as folder:
        (recipe := Path(folder, "two.yaml")).write_text(_RECIPE.format(corpus))
        command = [Path(sys.executable).with_name("s2s"), "run", recipe]
        started = time.perf_counter()
        processes = [
            subprocess.Popen(
                [*command, *flags, f"--workspace={folder}/{n}"], env=variables, stdout=sys.stderr
            )
            for n, flags in enumerate(runs)
        ]
        statuses = [process.wait() for process in processes]
        if any(statuses):
            sys.exit("A run failed.")
        return round(time.perf_counter() - started, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    data = os.environ.get("S2S_DATA")
    parser.add_argument("--data", type=Path, default=data, required=not data, help="has multi30k/")
    corpus = parser.parse_args().data.resolve() / "multi30k"
    timed = {
        "two_systems": (seconds(corpus, _BOTH), seconds(corpus, _FIRST, _SECOND, one_thread=True))
    }
    busy = subprocess.Popen([sys.executable, "-c", "while True: pass"])
    try:
        timed["beside_busy"] = seconds(corpus, _FIRST), seconds(corpus, _FIRST, one_thread=True)
    finally:
        busy.kill()
    for name, (ours, by_hand) in timed.items():
        print(json.dumps({name: round(ours / by_hand, 2), "seconds": [ours, by_hand]}))


if __name__ == "__main__":
    main()

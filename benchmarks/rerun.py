"""The wall time of `s2s run` after one reference is corrected, over that of two imports.

The recipe has one tiny network, since a rerun only finds its training and decodes in the store.
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from s2s.tasks.engine import telemetry

_RECIPE = """extends: translation
data:
  languages: [en, fr]
  train: {{source: '{0}/train.en.gz', target: '{0}/train.fr.gz', limit: 600}}
  valid: {{source: '{0}/val.en.gz', target: '{0}/val.fr.gz', limit: 200}}
  test: {{test2016: {{source: '{0}/test_2016_flickr.en.gz', target: references.fr}}}}
train: {{epochs: 1}}
decode: {{max_length_ratio: 1, max_length_extra: 0}}
systems: {{luong: {{embedding: 16, hidden: 16}}}}
"""


def seconds(command: list[str | Path], folder: Path) -> float:
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    data = os.environ.get("S2S_DATA")
    parser.add_argument("--data", type=Path, default=data, required=not data, help="has multi30k/")
    parser.add_argument("--folder", type=Path, default="workspace/benchmark/rerun")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    telemetry.switch_off()
    corpus, folder = given.data.resolve() / "multi30k", given.folder
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "rerun.yaml").write_text(_RECIPE.format(corpus))
    references = gzip.decompress((corpus / "test_2016_flickr.fr.gz").read_bytes())
    run = [Path(sys.executable).with_name("s2s"), "run", "rerun.yaml", "--workspace", "workspace"]
    imports, timings = [sys.executable, "-c", "import prefect, mlflow"], []
    for _ in range(1 + given.rounds):  # the first builds everything
        (folder / "references.fr").write_bytes(b"%d %s" % (time.time_ns(), references))
        timings.append((seconds(run, folder), seconds([*imports], folder)))
    reruns, of_imports = zip(*timings[1:], strict=True)
    ratios = sorted(round(a / b, 2) for a, b in timings[1:])
    figures = {"rerun": round(median(reruns), 1), "imports": round(median(of_imports), 1)}
    print(json.dumps({"ratio": median(ratios), "spread": [ratios[0], ratios[-1]]} | figures))


if __name__ == "__main__":
    main()

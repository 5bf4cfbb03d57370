"""The whole check of a GPU: the CUDA tests, the benchmark, and paper-size Zhao on real SQuAD.

Give --pack on a machine with s2s and a network. Then copy this checkout and the folder to the GPU's
machine, which needs only torch, NumPy and safetensors. Each call there ends within --minutes, and
exits with 75 if it must be called again. The folder's results.json has what was seen.
"""

import json
import os
import subprocess
import sys
import time
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "src"))  # for where s2s is not installed

import torch  # noqa: E402
import zhao_on_squad  # noqa: E402

from s2s.s2s_models.device import tried_device  # noqa: E402

_AGAIN = 75
_PYTEST = ["-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider"]
# Each piece's arguments to Python, and the seconds that it may take. Graphs have a process of their
# own, since a failed recording can leave the device unusable.
_PIECES = {
    "tests": ([*_PYTEST, "tests/gpu"], 200),
    "graph tests": ([*_PYTEST, "tests/s2s_models/fast/test_cuda_graphs.py", "-k", "not cpu"], 120),
    "benchmark": (["benchmarks/gpu.py", "--seconds", "2"], 420),
}
_TO_SAVE_AND_SEARCH = 60  # seconds


def _run(arguments: list[str], seconds: float, folder: Path) -> dict[str, Any]:
    paths = os.pathsep.join([str(ROOT / "src"), str(folder / "tools")])
    try:
        ended = subprocess.run(
            [sys.executable, *arguments],
            cwd=ROOT,
            env=os.environ | {"PYTHONPATH": paths},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=seconds,
        )
        status, output = ended.returncode, ended.stdout
    except subprocess.TimeoutExpired as late:
        status, output = "out of time", late.stdout or b""
    print(text := output.decode(errors="replace"), flush=True)
    return {"passed": status == 0, "status": status, "output": text.splitlines()[-40:]}


def check(folder: Path, deadline: float) -> int:
    device, name, obstacle = tried_device()
    if device.type != "cuda":
        sys.exit(obstacle or "This machine has no GPU.")
    path = folder / "results.json"
    results = json.loads(path.read_text()) if path.exists() else {}
    if all(piece in results for piece in (*_PIECES, "zhao")):  # so try again what failed
        results = {x: results[x] for x in results if x not in _PIECES or results[x]["passed"]}
    results |= {"device": name, "torch": torch.__version__}
    for piece, (arguments, seconds) in _PIECES.items():
        if piece not in results and time.monotonic() + seconds < deadline:
            results[piece] = _run(arguments, seconds, folder)
            path.write_text(json.dumps(results, indent=1))
    try:
        if "zhao" not in results:
            results["zhao"] = zhao_on_squad.train(folder, deadline - _TO_SAVE_AND_SEARCH)
            path.write_text(json.dumps(results, indent=1))
    except zhao_on_squad.OutOfTimeError as reached:
        print(f"Zhao's model is at {reached}.")
    if left := [piece for piece in (*_PIECES, "zhao") if piece not in results]:
        print(f"Run this again for: {', '.join(left)}.")
        return _AGAIN
    passed = {piece: results[piece]["passed"] for piece in _PIECES}
    print(json.dumps(passed | results["zhao"]))
    return int(not all(passed.values()))


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pack", action="store_true", help="write the data and pytest into it")
    parser.add_argument("--set", action="append", default=[], help="for --pack, as for `s2s run`")
    parser.add_argument("--minutes", type=float, default=9, help="8 or more")
    given = parser.parse_args()
    folder = given.folder.resolve()
    if given.minutes < 8:
        parser.error("the benchmark needs --minutes 8")
    if not given.pack:
        if not (folder / zhao_on_squad.ARRAYS).exists():
            parser.error(f"{folder} has no {zhao_on_squad.ARRAYS}. Write it with --pack")
        return check(folder, time.monotonic() + 60 * given.minutes)
    folder.mkdir(parents=True, exist_ok=True)
    zhao_on_squad.pack(folder, given.set)
    install = ["install", "--quiet", "--no-compile", "--upgrade", f"--target={folder / 'tools'}"]
    return subprocess.run([sys.executable, "-m", "pip", *install, "pytest"]).returncode


if __name__ == "__main__":
    sys.exit(main())

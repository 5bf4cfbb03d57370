"""The CPU time of `s2s plan` on a glob of 500 and of 5,000 files, in an empty workspace.

Ten times the files may take at most 12 times as long. It prints a line of JSON for each size and
one for the ratio, and fails if that is over the aim.
"""

import argparse
import io
import json
import resource
import subprocess
import sys
import time
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from s2s.flows import cli

_SIZES, _AIM = (500, 5000), 12
_RECIPE = "extends: translation\ndata: {languages: [en, fr], train: {file: 'exports/*.csv'}}\n"


def write(folder: Path, files: int) -> list[str]:
    """Returns the command's arguments."""
    (folder / "exports").mkdir()
    for number in range(files):
        rows = "".join(f"dog {number} {row},chien {number} {row}\n" for row in range(20))
        (folder / "exports" / f"{number}.csv").write_text(f"source,target\n{rows}")
    (folder / "mine.yaml").write_text(_RECIPE)
    return ["--workspace", str(folder / "workspace"), "plan", str(folder / "mine.yaml")]


def as_a_command(arguments: list[str]) -> float:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before, command = used(), Path(sys.executable).with_name("s2s")
    subprocess.run([command, *arguments], stdout=subprocess.DEVNULL, check=True)
    return used() - before


def without_start(arguments: list[str]) -> float:
    """Python's start and the imports flatter the ratio."""
    before = time.process_time()
    with redirect_stdout(io.StringIO()):
        cli.main(arguments)
    return time.process_time() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=3, help="the quickest counts")
    turns, seconds = range(parser.parse_args().turns), {}
    without_start(["plan", "demo"])  # imports all that planning needs
    for files in _SIZES:
        with TemporaryDirectory() as folder:
            arguments = write(Path(folder), files)
            seconds[files] = {
                timed.__name__: round(min(timed(arguments) for _ in turns), 2)
                for timed in (as_a_command, without_start)
            }
        print(json.dumps({"files": files} | seconds[files]), flush=True)
    few, many = seconds.values()
    ratios = {name: round(many[name] / few[name], 1) for name in few}
    print(json.dumps({"aim": _AIM} | ratios))
    sys.exit(ratios["as_a_command"] > _AIM)


if __name__ == "__main__":
    main()

"""Contenders in processes of their own, which take turns, so that a machine's drift hits all alike.

A contender reads its task from its arguments, and calls `end_turn` after each piece of work.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple


class Turn(NamedTuple):
    seconds: float
    peak_gb: float
    told: dict[str, Any]


class Contender:
    def __init__(
        self,
        command: list[str | Path],
        task: Mapping[str, Any],
        cores: int,
        log: Path,
        environment: Mapping[str, str],
    ) -> None:
        own = sorted(os.sched_getaffinity(0))[:cores]
        self._log = log
        with log.open("w") as file:
            self._process = subprocess.Popen(
                [*command, json.dumps({**task, "cores": own})],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=file,
                text=True,
                env={**os.environ, "OMP_NUM_THREADS": str(cores), "CUDA_VISIBLE_DEVICES": ""}
                | dict(environment),
            )

    def take_turn(self) -> Turn:
        assert self._process.stdin and self._process.stdout
        print(file=self._process.stdin, flush=True)
        if not (line := self._process.stdout.readline()):
            sys.exit(f"A contender failed. {self._log} has its output.")
        return Turn(*json.loads(line))

    def close(self) -> None:
        self._process.kill()
        self._process.wait()


class Clock:
    """The contender's end. Make it before importing torch, whose threads must keep to the cores."""

    def __init__(self) -> None:
        self.task: dict[str, Any] = json.loads(sys.argv[-1])
        os.sched_setaffinity(0, self.task["cores"])
        self._answers, sys.stdout = sys.stdout, sys.stderr
        self._wait()

    def start(self) -> None:
        self._started = time.perf_counter()

    def stop(self) -> float:
        return time.perf_counter() - self._started

    def end_turn(self, **told: Any) -> None:
        seconds = self.stop()
        # `getrusage` would count the parent's peak too.
        peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
        peak_gb = int(peak) * 1024 / 1e9
        print(json.dumps([seconds, peak_gb, told]), file=self._answers, flush=True)
        self._wait()

    def _wait(self) -> None:
        if not sys.stdin.readline():
            sys.exit()
        self.start()

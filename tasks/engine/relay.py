"""Carries a stage's reports out of another process, through a file in the workspace."""

import json
import os
from pathlib import Path
from time import monotonic
from typing import Self

from s2s.tasks.engine.progress import Reporter
from s2s.tasks.engine.workspace import Workspace

_ADVANCE_SECONDS = 1.0


class RelayedReporter(Reporter):
    def __init__(self, path: Path) -> None:
        super().__init__("")
        self._path, self._next_advance = path, 0.0

    def say(self, message: str) -> None:
        self._write("say", message)

    def point(self, step: int, values: dict[str, float]) -> None:
        super().point(step, values)
        self._write("point", step, values)

    def advance(self, done: int, total: int | None = None) -> None:
        if monotonic() >= self._next_advance:
            self._next_advance = monotonic() + _ADVANCE_SECONDS
            self._write("advance", done, total)

    def _write(self, *call: object) -> None:
        with self._path.open("a", encoding="ascii") as file:
            file.write(json.dumps(call) + "\n")


class Relay:
    def __init__(self, path: Path, report: Reporter) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"")
        self.path, self.report, self._read = path, report, 0

    @classmethod
    def within(cls, workspace: Workspace, report: Reporter) -> Self:
        return cls(workspace.store / "tmp" / f"relay-{os.urandom(12).hex()}", report)

    def far_end(self) -> RelayedReporter:
        return RelayedReporter(self.path)

    def pass_on(self) -> None:
        """Repeat the far end's calls since the last time."""
        with self.path.open("rb") as file:
            file.seek(self._read)
            lines = [line for line in file if line.endswith(b"\n")]
        self._read += sum(map(len, lines))
        for method, *arguments in map(json.loads, lines):
            getattr(self.report, method)(*arguments)

    def pass_on_until(self, is_over: bool) -> bool:
        """As `pass_on`, and for the last time if the far end `is_over`, which is returned."""
        self.pass_on()
        if is_over:
            self.report.close()
            self.path.unlink()
        return is_over

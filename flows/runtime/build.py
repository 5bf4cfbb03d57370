"""One stage's work, as it is handed to another process. Importing this loads no MLflow."""

import os
import sys
from dataclasses import dataclass
from functools import cached_property

from s2s.errors import S2SError
from s2s.tasks.engine.cores import at_most_threads, torch_threads
from s2s.tasks.engine.memory import release_gpu
from s2s.tasks.engine.progress import Reporter
from s2s.tasks.engine.stage import Input, Node
from s2s.tasks.engine.store import Outcome, Store, keys_of


@dataclass(frozen=True, eq=False)
class Build:
    """All that it takes to bring one node up to date."""

    store: Store
    node: Node
    inputs: dict[str, Input]
    is_forced: bool
    run_id: str
    run_number: int

    @cached_property
    def is_needed(self) -> bool:
        return self.is_forced or not self.store.find(self.node, self.inputs)

    @cached_property
    def work_key(self) -> str:
        """Builds with the same one share a lock, and a checkpoint."""
        return keys_of(self.node, self.inputs)[1]

    def __call__(self, report: Reporter, threads: int | None = None) -> Outcome:
        if threads and threads < torch_threads() and self.node.stage.resume_settings:
            report.say(
                f"takes {threads} of {torch_threads()} cores. OMP_NUM_THREADS overrides that"
            )
        with at_most_threads(threads):
            return self.store.produce(
                self.node, self.inputs, self.is_forced, report, self.run_id, self.run_number
            )

    def in_worker(self, report: Reporter, threads: int) -> Outcome:
        sys.stdout = sys.stderr  # or a plug-in's prints would stand among the results
        os.environ["LOKY_MAX_CPU_COUNT"] = str(threads)
        from s2s.s2s_models.device import tried_device

        device, _, obstacle = tried_device()
        if (gpus := os.environ["CUDA_VISIBLE_DEVICES"]) and device.type != "cuda":
            raise S2SError(
                f"GPU {gpus} cannot be used. Leave it out of CUDA_VISIBLE_DEVICES. {obstacle}"
            )
        outcome = self(report, threads)
        release_gpu()
        return outcome

"""s2s as a contender: the `train` stage itself, and the call that the `decode` stage times."""

import sys
from dataclasses import replace
from itertools import count
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory

from turns import Clock

from s2s.s2s_models.fast.allocator import allow_tuning

_MATMULS = {"aten::addmm", "aten::bmm", "aten::mm", "aten::addmv_", "mkldnn::_linear_pointwise"}
_MATMULS |= {"aten::mkldnn_rnn_layer", "aten::mkldnn_rnn_layer_backward"}


class ProfilingClock(Clock):
    """It gives a turn only the time of its matrix products and of oneDNN's LSTM."""

    def start(self) -> None:
        from torch.profiler import profile

        self._profile = profile()
        self._profile.start()

    def stop(self) -> float:
        self._profile.stop()
        events = self._profile.key_averages()
        return sum(event.self_cpu_time_total for event in events if event.key in _MATMULS) / 1e6


def train(clock: Clock) -> None:
    import stages

    from s2s.s2s_models.batches import Corpus, training_order
    from s2s.s2s_models.training import trainer
    from s2s.tasks.engine.progress import Reporter
    from s2s.tasks.engine.stage import Job

    task = clock.task
    node, inputs = stages.ready(task["recipe"], task["overrides"], Path(task["folder"]))[
        f"train:{task['system']}"
    ]
    inputs["train"] = replace(inputs["train"], path=Path(task["pairs"]))
    corpus, training = Corpus.open(inputs["train"].path), node.settings.train
    batches = (rows for epoch in count() for rows in training_order(corpus, training, epoch))

    class Timer(Reporter):
        tokens, perplexity = 0, None

        def point(self, step: int, values: dict[str, float]) -> None:
            self.perplexity = values.get("valid/perplexity", self.perplexity)

        def advance(self, done: int, total: int | None = None) -> None:
            if done:
                self.tokens += int((corpus.target.lengths(next(batches)) + 1).sum())
            if done % task["steps"] == 0:
                clock.end_turn(done=self.tokens, perplexity=self.perplexity)
                self.tokens = 0

    trainer._CHECKPOINT_SECONDS = inf  # its clock would run on through the others' turns
    with TemporaryDirectory(dir=task["folder"]) as folder:
        node.stage.build(Job(inputs, Path(folder), Path(folder), Timer(node.id)), node.settings)


def decode(clock: Clock) -> None:
    from s2s.flows.config.schema import Decode
    from s2s.tasks.systems.api import Request
    from s2s.tasks.systems.kinds import DEFAULTS, Defaults, load_system
    from s2s.tasks.text.reader import Source

    task = clock.task
    system, defaults = load_system(model := Path(task["model"])), Defaults.load(model / DEFAULTS)
    sources = [*map(Source, Path(task["sources"]).read_text().splitlines())]
    clock.end_turn()
    for beam, is_fast in task["searches"]:
        decoding = replace(defaults.decoding, fast=is_fast)
        request = Request(beam, decoding, pretokenized=True, keep_attention=Decode().keep_attention)
        lists = system.decode(sources, request)
        clock.end_turn(done=len(lists), outputs=[outputs[0].tokenized for outputs in lists])


if __name__ == "__main__":
    allow_tuning()  # as the `s2s` command does
    started = ProfilingClock() if "--profile" in sys.argv else Clock()
    {"train": train, "decode": decode}[started.task["work"]](started)

"""A pretrained model as a system: from raw sources to its engine's search, and back to text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch

from s2s.s2s_models.device import Room, best_device
from s2s.s2s_models.ragged import Rows
from s2s.tasks.engine.transformers_use import quietly
from s2s.tasks.systems.api import Output, Request
from s2s.tasks.systems.neural.marks import Target
from s2s.tasks.systems.pretrained.cpu_search import CpuSearch
from s2s.tasks.systems.pretrained.engine import open_model, open_tokenizer
from s2s.tasks.systems.pretrained.inputs import Reading
from s2s.tasks.systems.pretrained.search import Hypothesis, Rules, by_length, scored, search
from s2s.tasks.text.reader import Reader, Source, TextSettings

_MOST_POSITIONS = 8192  # of the sources of all a batch's hypotheses


@dataclass(frozen=True)
class PretrainedSystem:
    model: Any
    tokenizer: Any
    reading: Reading
    text: TextSettings
    is_training: bool = False  # if so, its layers may have parts that only torch runs

    @classmethod
    def packaged(cls, folder: Path, text: TextSettings) -> Self:
        reading, model = Reading.of(folder), open_model(folder, str(folder))
        return cls(model.to(best_device()), open_tokenizer(folder, str(folder)), reading, text)

    @cached_property
    def _cpu_search(self) -> CpuSearch | None:
        return None if self.is_training else CpuSearch.of(self.model)

    @cached_property
    def _int8_search(self) -> CpuSearch | None:
        return CpuSearch.of(self.model, in_int8=True)

    @torch.inference_mode()
    @quietly()
    def decode(self, sources: Sequence[Source], request: Request) -> list[list[Output]]:
        self.model.eval()
        rows = self.reading.ids(self.tokenizer, self.text, sources, request.on_cut)
        results = [[Output("", "", {"log_prob": 0.0}, 0.0)] for _ in sources]
        filled = [index for index, source in enumerate(sources) if source.text.strip()]
        done, most = len(sources) - len(filled), _MOST_POSITIONS // request.beam

        def searched(batch: Rows) -> list[list[Hypothesis]]:
            return self._search([rows[index] for index in batch], request)

        batches = map(np.array, by_length(filled, rows, request.batch_size, most))
        request.advance(done)
        for batch, lists in Room(None).in_pieces(batches, searched):
            flat = [one for found in lists for one in found]
            texts = self.tokenizer.batch_decode([x.ids for x in flat], skip_special_tokens=True)
            outputs = iter(self._outputs(flat, [text.strip() for text in texts], request))
            for index, found in zip(batch, lists, strict=True):
                results[index] = [*islice(outputs, len(found))]
            request.advance(done := done + len(batch))
        return results

    @torch.inference_mode()
    def rescore(
        self, sources: Sequence[Source], targets: Sequence[Target], request: Request
    ) -> list[Output]:
        rows = self.reading.ids(self.tokenizer, self.text, sources, request.on_cut)
        texts = [target.text for target in targets]
        cut = {"truncation": True, "max_length": self.reading.max_tokens}
        ids = self.tokenizer(text_target=texts, **cut).input_ids if texts else []
        return self._outputs(scored(self.model, rows, ids), texts, request)

    def _search(self, rows: list[list[int]], request: Request) -> list[list[Hypothesis]]:
        decoding, tokenizer = request.decoding, self.tokenizer
        limits = [int(len(x) * decoding.max_length_ratio) + decoding.max_length_extra for x in rows]
        limits = [min(limit, self.reading.max_tokens - 1) for limit in limits]
        symbols = [tokenizer.pad_token_id] + [tokenizer.unk_token_id] * self.reading.is_fine_tuned
        end, count = tokenizer.eos_token_id, min(request.n_best, request.beam)
        barred = [symbol for symbol in symbols if symbol not in (None, end)]
        rules = Rules(request.beam, count, decoding.length_penalty, end, barred)
        on_cpu = self._int8_search if decoding.fast else self._cpu_search
        quick = on_cpu(rows, limits, rules) if on_cpu else [None] * len(rows)
        lists = {index: found for index, found in enumerate(quick) if found}
        if left := [index for index in range(len(rows)) if index not in lists]:
            found = search(self.model, [rows[x] for x in left], [limits[x] for x in left], rules)
            lists |= zip(left, found, strict=True)
        return [lists[index] for index in range(len(rows))]

    def _outputs(self, found: list[Hypothesis], texts: list[str], request: Request) -> list[Output]:
        split = Reader(self.text.for_scoring(), request.pretokenized).target
        penalty = request.decoding.length_penalty
        return [
            Output(text, " ".join(split(text)), {"log_prob": total}, total / len(ids) ** penalty)
            for (ids, total), text in zip(found, texts, strict=True)
        ]

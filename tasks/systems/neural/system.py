"""A neural model with its vocabularies and tokenizers: raw text in, raw text out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch.nn.functional import pad

from s2s.s2s_models.batches import Batch, Corpus, evaluation_order
from s2s.s2s_models.checkpoint import load_weights, set_weights
from s2s.s2s_models.decoding.extractive import FEATURES, ExtractiveFeatures, count_features
from s2s.s2s_models.decoding.hooks import Forbid, Hook, NoRepeats, SourceWordsOnly, WordCount
from s2s.s2s_models.decoding.likelihood import log_probs
from s2s.s2s_models.decoding.search import Hypothesis, search
from s2s.s2s_models.decoding.shortlist import Shortlist
from s2s.s2s_models.device import Room, best_device
from s2s.s2s_models.fast.allocator import reused_memory
from s2s.s2s_models.fast.cuda_graphs import with_recorded_steps
from s2s.s2s_models.fast.linear import fixed_weights, rounded_weights
from s2s.s2s_models.interface import Model
from s2s.s2s_models.ragged import Rows
from s2s.s2s_models.settings import UNKNOWN
from s2s.tasks.systems.api import Attention, Decoding, Output, Request
from s2s.tasks.systems.kinds import load_system
from s2s.tasks.systems.neural.card import CANDIDATES, WEIGHTS, NeuralCard
from s2s.tasks.systems.neural.copying import (
    Written,
    keep_verbatim,
    replace_unknown,
    translated_numbers,
)
from s2s.tasks.systems.neural.long_sources import refuse_long
from s2s.tasks.systems.neural.marks import Target, mark_of, marked_ids
from s2s.tasks.systems.tuning.tuned import FIXED, Weight
from s2s.tasks.text.pieces import packaged_pieces
from s2s.tasks.text.reader import Reader, Source, TextSettings, Tokens
from s2s.tasks.text.vocabulary import SIDES, Vocabulary
from s2s.tasks.text.words import CASE_MARKS, is_unspaced_token

_COMMON_WORDS = 100  # of a vocabulary, which opens with the commonest
_CHARACTERS_OF_A_WORD = 4
_MOST_HYPOTHESES = 2048  # in one batch; each holds a score for every word


@dataclass(frozen=True)
class NeuralSystem:
    model: Model[Any]
    source: Vocabulary
    target: Vocabulary
    text: TextSettings
    pieces: bytes = b""
    feature_weights: Mapping[str, float] = field(default_factory=dict)  # those of ABS+
    candidates: torch.Tensor | None = None  # for a shortlist
    takes_cuda_graphs: bool = True
    divides_by_length = True

    @classmethod
    def packaged(
        cls, folder: Path, text: TextSettings, build: Callable[[int, int], Model[Any]]
    ) -> Self:
        """`build` is given the sizes of the package's vocabularies."""
        source, target = (Vocabulary.load(folder, side) for side in SIDES)
        pieces = packaged_pieces(folder, text.tokenizer)
        return cls(build(len(source), len(target)), source, target, text, pieces)

    @property
    def tunable(self) -> dict[str, Weight]:
        """As in the set-up that Rush released, reordering is never rewarded."""
        free = dict.fromkeys(FEATURES, Weight(0.0))
        return {"log_prob": FIXED} | free | {"reorder": Weight(0.0, highest=0.0)}

    def reweighted(self, weights: Mapping[str, float]) -> Self:
        return replace(self, feature_weights={name: weights[name] for name in FEATURES})

    @reused_memory()
    def decode(self, sources: Sequence[Source], request: Request) -> list[list[Output]]:
        with rounded_weights() if request.decoding.fast else fixed_weights():
            return self._decode(sources, request)

    def _decode(self, sources: Sequence[Source], request: Request) -> list[list[Output]]:
        reader = request.reader(self.text, self.pieces)
        tokens = [reader.source(source) for source in sources]
        if request.refuses_long:
            refuse_long(sources, tokens, self._with_room_for_characters(request.decoding))
        results = [[_nothing()] for _ in sources]
        filled = [index for index, source in enumerate(tokens) if source.words]
        corpus, done = self._corpus([tokens[index] for index in filled]), len(sources) - len(filled)
        model = self.model.eval()
        request.advance(done)
        batch_size = max(1, min(request.batch_size, _MOST_HYPOTHESES // request.beam))
        # A single batch would not repay the recording.
        if request.decoding.cuda_graphs and self.takes_cuda_graphs and len(filled) > batch_size:
            model = with_recorded_steps(model)

        def searched(rows: Rows) -> list[list[Hypothesis]]:
            is_pictured = filled[rows.min()] < request.keep_attention
            return self._search(model, corpus.batch(rows).to(model.device), request, is_pictured)

        batches = evaluation_order(corpus, batch_size)
        for rows, found in Room(batch_size).in_pieces(batches, searched):
            for row, hypotheses in zip(rows, found, strict=True):
                index = filled[row]
                results[index] = [
                    self._output(
                        hypothesis, tokens[index], reader, request, index < request.keep_attention
                    )
                    for hypothesis in hypotheses
                ]
            done += len(rows)
            request.advance(done)
        return results

    def _search(
        self, model: Model[Any], batch: Batch, request: Request, is_pictured: bool
    ) -> list[list[Hypothesis]]:
        decoding, shortlist = request.decoding, None
        if decoding.listed_words and self.candidates is not None:
            shortlist = Shortlist.of(
                batch, self.candidates, decoding.listed_words, len(self.target)
            )
            model, batch = shortlist.narrowed(model), shortlist.batch
        hooks = self._hooks(decoding)
        decoding = self._with_room_for_characters(decoding)
        if decoding.fixed_length and self._case_marks:  # each word may bring a mark
            hooks.append(WordCount(decoding.fixed_length, self._case_marks))
            most = 2 * decoding.fixed_length
            decoding = replace(
                decoding, fixed_length=None, max_length_ratio=0, max_length_extra=most
            )
        found = search(
            model,
            batch,
            request.beam,
            decoding,
            min(request.n_best, request.beam),
            hooks=hooks,
            keep_attention=is_pictured
            or decoding.unknown == "replace"
            or self._keeps_verbatim(decoding),
        )
        return shortlist.restored(found) if shortlist else found

    def rescore(
        self, sources: Sequence[Source], targets: Sequence[Target], request: Request
    ) -> list[Output]:
        """Each target with the features and the score that the search would give it."""
        reader = request.reader(self.text, self.pieces)
        tokens = [*map(lru_cache(1)(reader.source), sources)]  # a list repeats its source
        extended = [self.target.extend(source.words) for source in tokens]
        words = [reader.target(target.text) for target in targets]
        ids = [
            marked_ids(target, self.target, own) or self.target.encode(written, own)
            for target, written, (_, own) in zip(targets, words, extended, strict=True)
        ]
        found, outputs = self.log_probs(tokens, ids, request.batch_size), []
        for row, (target, log_prob) in enumerate(zip(targets, found, strict=True)):
            features = self._features(log_prob, extended[row][0], ids[row])
            total = log_prob + sum(features[name] * w for name, w in self.feature_weights.items())
            score = total / (len(ids[row]) + 1) ** request.decoding.length_penalty
            tokenized = reader.tokenized(words[row], target.text)
            outputs.append(Output(target.text, tokenized, features, score))
        return outputs

    def log_probs(
        self, sources: Sequence[Tokens], targets: Sequence[Sequence[int]], batch_size: int
    ) -> list[float]:
        found = log_probs(self.model, self._corpus(sources, target=targets), batch_size)
        return [float(log_prob) for log_prob in found.tolist()]

    def self_attention(
        self, source: Source, pretokenized: bool
    ) -> tuple[list[str], list[list[float]]]:
        tokens = Reader(self.text, pretokenized, self.pieces).source(source)
        batch = self._corpus([tokens]).batch(np.arange(1)).to(self.model.device)
        return tokens.words, self.model.eval().self_attention(batch)[0].tolist()

    def _corpus(self, sources: Sequence[Tokens], **more: Sequence[Sequence[int]]) -> Corpus:
        return Corpus.of(
            source=[self.source.encode(source.words) for source in sources],
            copy_ids=[self.target.extend(source.words)[0] for source in sources],
            tags=[source.tags or [0] * len(source.words) for source in sources],
            **more,
        )

    def _hooks(self, decoding: Decoding) -> list[Hook]:
        hooks: list[Hook] = []
        if self.feature_weights:
            hooks.append(ExtractiveFeatures([self.feature_weights[name] for name in FEATURES]))
        if decoding.unknown == "forbid":
            hooks.append(Forbid([UNKNOWN]))
        if decoding.source_words_only:
            hooks.append(SourceWordsOnly())
        if decoding.no_repeats:
            hooks.append(NoRepeats(self._case_marks))
        return hooks

    def _output(
        self, found: Hypothesis, source: Tokens, reader: Reader, request: Request, is_pictured: bool
    ) -> Output:
        copy_ids, own_words = self.target.extend(source.words)
        written = [
            Written(self.target.spell(token, own_words), step)
            for step, token in enumerate(found.tokens)
        ]
        if found.attention is not None:
            if request.decoding.unknown == "replace":
                written = replace_unknown(written, source.words, found.attention, self.text)
            if self._keeps_verbatim(request.decoding):
                written = keep_verbatim(written, source.words, found.attention, self._translated)
        words = reader.unmask([word for word, _ in written], source)
        text, attention, mark = reader.write(words, source, self._common), None, ""
        if is_pictured and found.attention is not None:
            lacking = len(source.words) + 1 - found.attention.shape[1]  # if END is not attended to
            weights = pad(found.attention[[*(step for _, step in written), -1]], (0, lacking))
            attention = Attention(source.words, words, weights.tolist())
        if request.mark_ids and self.target.encode(reader.target(text), own_words) != found.tokens:
            mark = mark_of(text, found.tokens, self.target, own_words)
        features = self._features(found.log_prob, copy_ids, found.tokens)
        tokenized = reader.tokenized(words, text)
        return Output(text, tokenized, features, found.score, attention, mark, len(found.tokens))

    def _with_room_for_characters(self, decoding: Decoding) -> Decoding:
        """The length limits are meant for words, and a script without spaces takes more tokens."""
        if self.text.tokenizer != "words" or not self._is_unspaced(self.target):
            return decoding
        ratio = 1 if self._is_unspaced(self.source) else _CHARACTERS_OF_A_WORD
        return replace(
            decoding,
            max_length_ratio=ratio * decoding.max_length_ratio,
            max_length_extra=_CHARACTERS_OF_A_WORD * decoding.max_length_extra,
        )

    @staticmethod
    def _is_unspaced(vocabulary: Vocabulary) -> bool:
        common = vocabulary.words[:_COMMON_WORDS]
        return 2 * sum(map(is_unspaced_token, common)) > len(common)

    def _keeps_verbatim(self, decoding: Decoding) -> bool:
        """Subwords cut a number up, and one more word would break a fixed length."""
        return decoding.keep_verbatim and not (self.pieces or decoding.fixed_length)

    def _features(self, log_prob: float, copy_ids: list[int], ids: list[int]) -> dict[str, float]:
        features = {"log_prob": log_prob}
        if self.feature_weights:
            features |= zip(FEATURES, count_features(copy_ids, ids), strict=True)
        return features

    @cached_property
    def _case_marks(self) -> list[int]:
        ids = self.target.encode([*CASE_MARKS]) if self.text.marks_case else []
        return [index for index in ids if index != UNKNOWN]

    @cached_property
    def _translated(self) -> frozenset[str]:
        return translated_numbers(self.source, self.target)

    @cached_property
    def _common(self) -> frozenset[str]:
        return frozenset(self.target.words[:_COMMON_WORDS])


def _nothing() -> Output:
    """An empty source gets an empty output; the model would only invent something."""
    return Output("", "", {"log_prob": 0.0}, 0.0)


def load(folder: Path, settings: NeuralCard) -> NeuralSystem:

    def build(source_words: int, target_words: int) -> Model[Any]:
        model: Model[Any] = settings.model.build(source_words, target_words)
        set_weights(model, load_weights(folder / WEIGHTS))
        return model.to(best_device())

    system = NeuralSystem.packaged(folder, settings.text, build)
    system = replace(system, takes_cuda_graphs=settings.model.TAKES_CUDA_GRAPHS)
    if not (folder / CANDIDATES).exists():
        return system
    candidates = torch.from_numpy(np.load(folder / CANDIDATES))
    return replace(system, candidates=candidates.to(system.model.device, torch.int64))


def load_network(folder: Path) -> NeuralSystem:
    """The part of a package that another system builds on."""
    system = load_system(folder)
    assert isinstance(system, NeuralSystem)
    return system

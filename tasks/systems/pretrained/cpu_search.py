"""The same search through CTranslate2, which is faster on a CPU."""

from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any, Self

import torch

from s2s.s2s_models.fast.int8 import rounded_weight
from s2s.tasks.systems.pretrained.search import Hypothesis, Rules, scored

# Marian's own loader takes the start symbol's embedding for zeros, which fine-tuning changes.
_LOADERS = {"t5": "T5Loader", "mt5": "MT5Loader", "bart": "BartLoader", "marian": "BartLoader"}
_NO_PENALTY = 1e-12  # at 0 it stops by another rule


class CpuSearch:
    """CTranslate2 reads and writes strings, so each id goes by its digits."""

    def __init__(self, model: Any, precision: str) -> None:
        import ctranslate2

        spec = _described(model)
        spec.validate()
        spec.optimize("float32")  # asked for int8, it would scale the model's own weights in place
        if precision == "int8":
            ctranslate2.specs.model_spec.visit_spec(spec, _round_weight)
        with TemporaryDirectory(prefix="s2s-") as folder:
            spec.save(folder)
            self._translator = ctranslate2.Translator(
                folder, compute_type=precision, intra_threads=torch.get_num_threads()
            )
        first = model.generation_config.forced_bos_token_id
        self._prefix = [] if first is None else [str(first)]

    @classmethod
    def of(cls, model: Any, in_int8: bool = False) -> Self | None:
        """None on a GPU, without the library, or for a model that it would compute otherwise."""
        if model.config.model_type not in _LOADERS or model.device.type != "cpu":
            return None
        try:
            found = cls(model, "float32")
            if not found._agrees_with(model):
                return None
            return cls(model, "int8") if in_int8 else found
        # Such as an activation that it lacks, or no room for its temporary folder.
        except (KeyError, ValueError, OSError, RuntimeError, ImportError):
            return None

    def _agrees_with(self, model: Any) -> bool:
        """The converter passes over settings that it does not know."""
        row, end = [*range(5, 12)], model.generation_config.eos_token_id
        (found,) = self._translator.score_batch([_digits(row)], [self._prefix + _digits(row)])
        (expected,) = scored(model, [row], [[*map(int, self._prefix), *row, end]])
        log_prob = sum(found.log_probs[len(self._prefix) :])
        return bool(abs(log_prob - expected.log_prob) < 1e-3 * max(1, -expected.log_prob))

    def __call__(
        self, rows: list[list[int]], limits: list[int], rules: Rules
    ) -> list[list[Hypothesis] | None]:
        """None for a row whose search met its limit or a barred symbol, which only ours obeys."""
        penalty = rules.length_penalty or _NO_PENALTY
        results = self._translator.translate_batch(
            [_digits(row) for row in rows],
            [self._prefix] * len(rows) if self._prefix else None,
            beam_size=rules.beam,
            num_hypotheses=rules.beam,
            length_penalty=penalty,
            max_input_length=0,
            min_decoding_length=0,
            max_decoding_length=max(limits) + 1,
            return_end_token=True,
            return_scores=True,
        )
        lists: list[list[Hypothesis] | None] = []
        for result, limit in zip(results, limits, strict=True):
            found = [
                Hypothesis([*map(int, ids)], score * len(ids) ** penalty)
                for ids, score in zip(result.hypotheses, result.scores, strict=True)
            ]
            is_free = all(len(x.ids) <= limit and {*x.ids}.isdisjoint(rules.barred) for x in found)
            lists.append(found[: rules.count] if is_free else None)
        return lists


def _round_weight(layer: Any, name: str, weight: Any) -> None:
    """CTranslate2's own weights, of up to 127, overflow on a CPU without VNNI."""
    from ctranslate2.specs.model_spec import NumpyVariable

    if name.endswith("/weight") and hasattr(layer, "weight_scale") and not isinstance(weight, str):
        rounded, scales = rounded_weight(torch.from_numpy(weight.numpy()))
        layer.weight, layer.weight_scale = (NumpyVariable(x.numpy()) for x in (rounded, 1 / scales))


def _digits(ids: list[int]) -> list[str]:
    return [*map(str, ids)]


@torch.no_grad()
def _described(model: Any) -> Any:
    from ctranslate2.converters import transformers as loaders

    config, symbols = model.config, model.generation_config
    if config.model_type in ("bart", "marian"):  # the loader asks for these older settings
        config.normalize_before, config.normalize_embedding = False, config.model_type == "bart"
    padding = str(symbols.pad_token_id)
    tokenizer = SimpleNamespace(
        get_vocab=lambda: {str(number): number for number in range(config.vocab_size)},
        convert_ids_to_tokens=lambda start: str(symbols.decoder_start_token_id),
        eos_token=str(symbols.eos_token_id),
        **dict.fromkeys(("bos_token", "pad_token", "unk_token"), padding),
    )
    return getattr(loaders, _LOADERS[config.model_type])()(model, tokenizer)

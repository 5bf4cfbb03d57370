"""The data stages of a pretrained model: fit its tokenizer to the text, and encode the rows."""

import json
import unicodedata
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import Field

from s2s.data_specs.languages import ANY_LANGUAGE
from s2s.data_specs.tables import ROWS_AS_OBJECTS, read_rows, read_schema
from s2s.errors import InputError
from s2s.s2s_models.ragged import Ragged
from s2s.s2s_models.settings import RESERVED
from s2s.tasks.engine.dropped import DroppedRows
from s2s.tasks.engine.stage import Job, Result, Settings, Stage
from s2s.tasks.systems.pretrained.inputs import READING, Reading
from s2s.tasks.systems.pretrained.settings import CONFIG
from s2s.tasks.text.reader import Source, TextSettings
from s2s.tasks.text.vocabulary import SIDES

NEW_TOKENS = "new_tokens.json"
_MOST_LOST = 0.05  # of the letters
_MOST_TOKENS = 1.0  # for each character; more means that the script is spelt in bytes
_SAMPLE = 2000  # rows


class TokenizerSettings(Settings):
    title: str = Field(exclude=True)  # for messages, and in no key
    text: TextSettings
    prompt: str | None
    max_tokens: int
    is_fine_tuned: bool


class EncodeSettings(Settings):
    text: TextSettings


def base_folder(job: Job) -> Path:
    """That of the model which is started from. Each file of a user's folder is an input."""
    return job.path("base") if "base" in job.inputs else job.path(f"base/{CONFIG}").parent


def _fit_tokenizer(job: Job, settings: TokenizerSettings) -> Result:
    from s2s.tasks.systems.pretrained import characters, engine  # `plan` must not wait for torch

    base, title = base_folder(job), settings.title
    config, tokenizer = engine.open_config(base, title), engine.open_tokenizer(base, title)
    counts, sample = Counter[str](), list[tuple[str, ...]]()
    for pair in (pair for folder in job.paths("rows") for pair in read_rows(folder, SIDES)):
        counts.update(unicodedata.normalize("NFC", "".join(pair)))
        sample += [pair] * (len(sample) < _SAMPLE)
    # With a token of its own, `<` cannot open a symbol such as `</s>`.
    lost = characters.lost_characters(tokenizer, {*counts, *"<" * settings.is_fine_tuned})
    _check_language(tokenizer, settings, counts, lost, sample)

    earlier = Reading.load(base / READING)
    prompt = earlier.prompt if earlier and settings.prompt is None else settings.prompt
    most = min(settings.max_tokens, getattr(config, "max_position_embeddings", settings.max_tokens))
    Reading(
        prompt=_own_prompt(config, settings) if prompt is None else prompt,
        max_tokens=most,
        is_fine_tuned=settings.is_fine_tuned or bool(earlier and earlier.is_fine_tuned),
    ).save(job.folder / READING)

    nearest: dict[int, list[int]] = {}
    if settings.is_fine_tuned:
        tokenizer, nearest = characters.taught(tokenizer, lost, job.folder)
    tokenizer.save_pretrained(job.folder)
    (job.folder / NEW_TOKENS).write_text(json.dumps(nearest))
    still_lost = characters.lost_characters(tokenizer, lost)
    if learned := [character for character in lost if character not in still_lost]:
        job.report.say(f"{title} learns {len(learned)} characters: {''.join(learned)[:80]!r}")
    if still_lost:
        job.report.say(f"{title} cannot write {''.join(still_lost)[:80]!r}")
    return Result(facts={"new_characters": len(learned), "lost_characters": len(still_lost)})


def _check_language(
    tokenizer: Any,
    settings: TokenizerSettings,
    counts: Counter[str],
    lost: list[str],
    sample: list[tuple[str, ...]],
) -> None:
    def refuse(reason: str) -> InputError:
        return InputError(
            f"{settings.title} does not suit {' to '.join(settings.text.languages)}: {reason}. "
            "Give the `name` of a model for these languages, or train a network such as luong."
        )

    if hasattr(tokenizer, "src_lang"):
        raise refuse(
            "it must be told its languages by tokens, as NLLB is, and s2s does not do that"
        )
    own = [getattr(tokenizer, f"{side}_lang", None) for side in SIDES]
    for named, wanted in zip(own, settings.text.languages, strict=True):
        # Longer names stand for groups of languages, or are codes of another standard.
        if isinstance(named, str) and len(named) == 2 and wanted not in (named, ANY_LANGUAGE):
            raise refuse(f"it translates {own[0]} to {own[1]}")
    letters = sum(count for character, count in counts.items() if character.isalpha())
    share = sum(counts[character] for character in lost if character.isalpha()) / max(1, letters)
    if share > _MOST_LOST:
        raise refuse(f"it cannot write {share:.0%} of the text's letters")
    for key, texts in zip(("text", "text_target"), zip(*sample, strict=True), strict=False):
        rows = tokenizer(**{key: [*texts]}, add_special_tokens=False, verbose=False).input_ids
        if sum(map(len, rows)) > _MOST_TOKENS * sum(len(text) + 1 for text in texts):
            raise refuse("it spells the text byte by byte")


def _own_prompt(config: Any, settings: TokenizerSettings) -> str:
    """T5 is told its task. Other models have only one."""
    source, target = settings.text.languages
    if "t5" not in config.model_type:
        return ""
    if settings.text.passage:
        task, prompt = "", "generate question: "
    elif source == target:
        task, prompt = "summarization", "summarize: "
    else:
        task, prompt = f"translation_{source}_to_{target}", f"translate {source} to {target}: "
    known = getattr(config, "task_specific_params", None) or {}
    if task not in known and not settings.is_fine_tuned:
        raise InputError(
            f"{settings.title} has no prompt of its own for this task and these languages. "
            "Set `fine_tune: true`, or give a `prompt`."
        )
    return str(known.get(task, {}).get("prefix", prompt))


def _encode(job: Job, settings: EncodeSettings) -> Result:
    """Ids are shifted past s2s's symbols, and the trainer closes each row itself."""
    from s2s.tasks.systems.pretrained.engine import open_tokenizer

    tokenizer = open_tokenizer(job.path("tokenizer"), job.inputs["tokenizer"].title)
    reading, dropped = Reading.of(job.path("tokenizer")), DroppedRows(job)
    kept, cut, tokens, unknown = 0, set[Source](), Counter[str](), Counter[str]()
    for part in job.parts("rows"):
        file = ("file",) if "file" in read_schema(part.path).names else ()
        rows = read_rows(part.path, ("line", "target", *settings.text.source_columns, *file))
        while some := [*islice(rows, ROWS_AS_OBJECTS)]:
            job.report.advance(kept)
            sources = [Source(*row[2 : len(row) - len(file)]) for row in some]
            targets = tokenizer(text_target=[row[1] for row in some], verbose=False).input_ids
            pairs = []
            read = reading.ids(tokenizer, settings.text, sources, cut.add)
            for row, *pair in zip(some, read, targets, strict=True):
                if len(pair[1]) <= reading.max_tokens:
                    pairs.append(pair)
                else:
                    origin = row[-1] if file else part.origin
                    dropped.add(origin, row[0], f"target over {reading.max_tokens} tokens")
            kept += len(pairs)
            for side, column in zip(SIDES, zip(*pairs, strict=True), strict=False):
                encoded = Ragged.of([[token + RESERVED for token in ids[:-1]] for ids in column])
                encoded.append_to(job.folder, side)
                tokens[side] += len(encoded.ids)
                unknown[side] += sum(ids.count(tokenizer.unk_token_id) for ids in column)
    if not kept:
        raise InputError(
            f"{job.parts('rows')[0].origin}: no row is left ({dropped.summary or 'it has none'}). "
            "Give more rows, or raise `max_tokens`."
        )
    if cut:
        job.report.say(f"{len(cut):,} long sources were cut")
    facts = {f"{side}_unknown_rate": unknown[side] / max(1, tokens[side]) for side in SIDES}
    facts |= {f"{side}_tokens": tokens[side] for side in SIDES} | {"cut_sources": len(cut)}
    return dropped.result(kept, facts)


FIT_TOKENIZER = Stage("pieces", 1, _fit_tokenizer)
ENCODE = Stage("encode", 1, _encode)

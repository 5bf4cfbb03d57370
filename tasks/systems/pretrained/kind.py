"""`model: pretrained`, as a kind of system."""

from dataclasses import replace
from pathlib import Path

from s2s.tasks.engine.stage import Node, Use, parts
from s2s.tasks.systems.api import Builder, Decoding, Kind, Package, System
from s2s.tasks.systems.pretrained.hub import FETCH_MODEL, HubSettings, wanted_files
from s2s.tasks.systems.pretrained.inputs import READING
from s2s.tasks.systems.pretrained.prepare import (
    ENCODE,
    FIT_TOKENIZER,
    EncodeSettings,
    TokenizerSettings,
)
from s2s.tasks.systems.pretrained.settings import PretrainedCard, PretrainedSettings
from s2s.tasks.systems.pretrained.train import CONVERT, FINE_TUNE, ConvertSettings, FineTuneSettings
from s2s.tasks.systems.training import with_metric
from s2s.tasks.text.reader import TextSettings

_DEFAULTS: dict[str, dict[str, object]] = {
    "train": {
        "epochs": 3,
        "batch_size": 16,
        "optimizer": "adamw",
        "schedule": "linear",
        "clip_norm": 1,
        "patience": 2,
        "precision": "mixed",
    },
    "decode": {"length_penalty": 1, "max_length_ratio": 2, "max_length_extra": 20},
}
_SEARCH_KEYS = (
    "length_penalty",
    "max_length_ratio",
    "max_length_extra",
    "split_sentences",
    "recase",
    "fast",
)
_NOT_FOR_TRAINING = ("unigram_bias", "sampled_words", "cuda_graphs")


def _build(settings: PretrainedSettings, builder: Builder) -> Package:
    for decoding in builder.decodings():
        for key, usual in vars(Decoding()).items():
            if key not in _SEARCH_KEYS and getattr(decoding, key) != usual:
                builder.refuse(
                    f"is searched by Transformers, which has no `decode.{key}`. Remove it."
                )
    for key in (key for key in _NOT_FOR_TRAINING if getattr(builder.train, key)):
        builder.refuse(f"is pretrained, and takes no `train.{key}`. Remove it.")

    title, base = settings.title, _base(settings, builder)
    passage = builder.text.passage and builder.text.passage.model_copy(update={"max_length": 1})
    text = TextSettings(languages=builder.text.languages, passage=passage)  # all that it reads by
    columns = ("line", "target", *text.source_columns)
    valid = parts("rows", builder.ingested("valid"), columns)
    rows = {"rows/0": builder.raw()} if settings.fine_tune else valid

    def data_stage(node: Node) -> Use:
        return Use(builder.data_stage(replace(node, label=f"{node.label}/{builder.name}")))

    fitting = TokenizerSettings(
        title=title,
        text=text,
        prompt=settings.prompt,
        max_tokens=settings.max_tokens,
        is_fine_tuned=settings.fine_tune,
    )
    tokenizer = {"tokenizer": data_stage(Node(FIT_TOKENIZER, "train", fitting, base | rows))}
    inputs = base | tokenizer
    if settings.fine_tune:
        for split, own in (("train", rows), ("valid", valid)):
            inputs[split] = data_stage(
                Node(ENCODE, split, EncodeSettings(text=text), tokenizer | own)
            )
        stage, metric, more = with_metric(FINE_TUNE, builder)
        training = FineTuneSettings(
            title=title,
            method=settings.method,
            lora_rank=settings.lora_rank if settings.method == "lora" else None,
            train=builder.train,
            metric=metric,
        )
        trained = builder.stage(stage, training, inputs | more)
    else:
        trained = builder.stage(CONVERT, ConvertSettings(title=title), inputs)
    card = PretrainedCard(text=builder.text, model=replace(settings, name=title))
    return Package(card, {"model": Use(trained)})


def _base(settings: PretrainedSettings, builder: Builder) -> dict[str, Path | Use]:
    """The inputs that hold the model which it starts from."""
    if isinstance(folder := builder.saved_model or settings.name, Path):
        names = [file.name for file in folder.iterdir() if file.is_file()]
        read = [*wanted_files(names), *(name for name in names if name == READING)]
        return {f"base/{name}": folder / name for name in read}
    wanted = HubSettings(name=settings.name, revision=settings.revision)
    return {"base": Use(builder.data_stage(Node(FETCH_MODEL, settings.name, wanted, {})))}


def _load(folder: Path, card: PretrainedCard) -> System:
    from s2s.tasks.systems.pretrained.system import PretrainedSystem  # `plan` must not wait

    return PretrainedSystem.packaged(folder, card.text)


PRETRAINED = Kind(
    settings=PretrainedSettings,
    sections=("data", "train", "decode"),
    data_keys=("train", "passage"),
    provides=frozenset({"beam", "seeds"}),
    defaults=_DEFAULTS,
    inherits=("seed", "init_from", "beams", "split_sentences", "fast"),
    stored_as="pretrained",
    build=_build,
    card=PretrainedCard,
    load=_load,
)

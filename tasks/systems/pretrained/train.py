"""Fine-tunes a pretrained model with the one trainer, or only saves it as safetensors."""

import json
import shutil
from dataclasses import replace
from typing import Any, Literal

from pydantic import Field

from s2s.tasks.engine.sizes import Size, Sizes, among
from s2s.tasks.engine.stage import Job, Result, Settings, Stage
from s2s.tasks.systems.pretrained.inputs import READING, Reading
from s2s.tasks.systems.pretrained.prepare import NEW_TOKENS, base_folder
from s2s.tasks.systems.training import TrainingSettings, check_memory, fit, training_stage

# By whether it is a T5, whose weights are some ten times larger than other models'.
_USUAL_RATES = {("full", True): 5e-4, ("full", False): 5e-5, ("lora", True): 1e-3}
_USUAL_RATES["lora", False] = 3e-4


class FineTuneSettings(TrainingSettings):
    title: str = Field(exclude=True)  # for messages, and in no key
    method: Literal["full", "lora"]
    lora_rank: int | None


class ConvertSettings(Settings):
    title: str = Field(exclude=True)  # for messages, and in no key


def _fine_tune(job: Job, settings: FineTuneSettings, is_first: bool) -> Result:
    # Imported here, because `plan` must not wait for torch.
    from s2s.tasks.systems.pretrained import engine, network
    from s2s.tasks.systems.pretrained.new_tokens import NewEmbeddings
    from s2s.tasks.systems.pretrained.system import PretrainedSystem

    folder, title = job.path("tokenizer"), settings.title
    tokenizer, reading = engine.open_tokenizer(folder, title), Reading.of(folder)
    nearest = {int(new): old for new, old in json.loads((folder / NEW_TOKENS).read_bytes()).items()}
    is_t5 = "t5" in engine.open_config(base_folder(job), title).model_type
    rate = settings.train.rate or _USUAL_RATES[settings.method, is_t5]
    settings = settings.model_copy(update={"train": replace(settings.train, rate=rate)})

    def build() -> Any:
        model = engine.open_model(base_folder(job), title)
        new = NewEmbeddings(model, nearest, rate) if nearest else None
        if settings.lora_rank:
            model = network.with_lora(model, settings.lora_rank)
        check_memory(model, settings.train)
        return network.PretrainedNetwork(model, tokenizer.eos_token_id, new)

    def system_of(trained: Any, text: Any) -> PretrainedSystem:
        return PretrainedSystem(trained.inner, tokenizer, reading, text, is_training=True)

    trained, result = fit(job, settings, build, system_of, len(tokenizer))
    if is_first:
        model: Any = trained.inner
        if isinstance(trained.new, NewEmbeddings):
            trained.new.fold()
        engine.save(
            model.merge_and_unload() if settings.lora_rank else model, tokenizer, job.folder
        )
        shutil.copy(folder / READING, job.folder)
    return result


def _convert(job: Job, settings: ConvertSettings) -> Result:
    from s2s.tasks.systems.pretrained import engine

    model = engine.open_model(base_folder(job), settings.title)
    engine.save(model, engine.open_tokenizer(job.path("tokenizer"), settings.title), job.folder)
    shutil.copy(job.path("tokenizer") / READING, job.folder)
    return Result(facts={"parameters": model.num_parameters()})


def _weights(settings: object, inputs: Sizes) -> float:
    return sum(size.disk for size in among(inputs, "base")) / 4


FINE_TUNE = training_stage(1, _fine_tune, _weights)
CONVERT = Stage("train", 1, _convert, size=lambda *given: Size(disk=4 * _weights(*given)))

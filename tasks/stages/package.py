"""Gather a system into one folder that reads raw text with nothing else."""

import filecmp
import shutil
from dataclasses import replace
from pathlib import Path

from pydantic import SerializeAsAny

from s2s.errors import InputError
from s2s.tasks.engine.digests import digest_of
from s2s.tasks.engine.links import link_or_copy
from s2s.tasks.engine.stage import Input, Job, Result, Settings, Stage
from s2s.tasks.systems.api import USUAL_BEAM, Card, Decoding
from s2s.tasks.systems.kinds import BASE, CARD, DEFAULTS, MEMBERS, SYSTEM, Defaults, StoredCard
from s2s.tasks.systems.loading.served import MLMODEL, describe_for_mlflow
from s2s.tasks.text.source_hashes import TRAINED_ON
from s2s.tasks.text.vocabulary import VECTORS


class PackageSettings(Settings):
    kind: str
    system: SerializeAsAny[Card]
    decoding: Decoding
    pretokenized: bool = False
    beam: int = USUAL_BEAM


def _build(job: Job, settings: PackageSettings) -> Result:
    for name, part in job.inputs.items():
        _gather(
            part, job.folder / name if name.partition("/")[0] in (BASE, MEMBERS) else job.folder
        )
    # The card spells out every setting, so that no later default can change the model.
    system = settings.system.fitted(job)
    StoredCard(kind=settings.kind, settings=system.model_dump(mode="json")).save(job.folder / CARD)
    defaults = Defaults(
        decoding=settings.decoding, pretokenized=settings.pretokenized, beam=settings.beam
    )
    defaults.save(job.folder / DEFAULTS)
    describe_for_mlflow(job.folder, system.text.passage is not None, settings.beam)
    parts = {name: part.digest for name, part in job.inputs.items() if name != "trained_on"}
    chosen = system.model_dump(mode="json", exclude_defaults=True)
    return Result(outputs={SYSTEM: digest_of([settings.kind, chosen, parts])})


def _gather(part: Input, folder: Path) -> None:
    if not part.path.is_dir():
        link_or_copy(part.path, folder / part.path.name)
        return
    for path in part.path.rglob("*"):
        placed = folder / path.relative_to(part.path)
        if placed.is_file() and not filecmp.cmp(path, placed, shallow=False):
            raise InputError(
                f"{part.title}: another set has the same sources, and other outputs. "
                "Give each file of outputs its own system."
            )
    # The weights hold the vectors, and a base's own defaults and hashes never apply.
    ignore = shutil.ignore_patterns(VECTORS, DEFAULTS, MLMODEL, TRAINED_ON)
    shutil.copytree(
        part.path, folder, ignore=ignore, copy_function=link_or_copy, dirs_exist_ok=True
    )


PACKAGE = Stage(
    "package", 3, _build, shown_in="model", unread_settings={SYSTEM: ("beam", "decoding")}
)
PACKAGE_PART = replace(PACKAGE, shown_in=None)  # of a system, and so no model of its own

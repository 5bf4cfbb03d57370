"""Count how the training sources spell each word, for `decode.recase`."""

from s2s.tasks.engine.stage import Job, Result, Settings, Stage
from s2s.tasks.text.samples import sampled_texts
from s2s.tasks.text.spellings import count_spellings, save_spellings


def _build(job: Job, settings: Settings) -> Result:
    counts = count_spellings(sampled_texts(job.paths("pairs"), ["source"]))
    save_spellings(counts, job.folder)
    return Result(facts={"spellings": len(counts)})


COUNT_SPELLINGS = Stage("spellings", 1, _build)

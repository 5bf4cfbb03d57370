import math
import random
from dataclasses import replace

import pytest
import torch

from s2s.errors import S2SError
from s2s.s2s_models.decoding.likelihood import perplexity
from s2s.s2s_models.decoding.search import search
from s2s.s2s_models.settings import SearchSettings, TrainSettings
from s2s.s2s_models.training import trainer as trainer_module
from s2s.s2s_models.training.backward import Gradient
from s2s.s2s_models.training.trainer import Trainer
from tests.s2s_models.small import (
    SOURCE_WORDS,
    TARGET_WORDS,
    bahdanau,
    batch_of,
    lively_model,
    luong,
    reversal_corpus,
    rush,
    transformer,
    zhao,
)

TRAIN, VALID = reversal_corpus(40), reversal_corpus(12, seed=1)
# Five steps an epoch, and a rate high enough to meet plateaus.
RESTLESS = TrainSettings(
    steps=20, batch_size=8, bucket_batches=2, rate=0.4, schedule="plateau", validate_every=3
)


@pytest.fixture(autouse=True)
def on_the_cpu(monkeypatch):
    """Only there is a training the same to the last bit."""
    monkeypatch.setattr(trainer_module, "best_device", lambda: torch.device("cpu"))


class Killed(BaseException):
    pass


class Watcher:
    def __init__(self, kill_at=None):
        self.kill_at, self.steps, self.points, self.messages = kill_at, [], [], []

    def advance(self, done, total):
        self.steps.append(done)
        if done == self.kill_at:
            raise Killed

    def point(self, step, values):
        self.points.append((step, {k: x for k, x in values.items() if "second" not in k}))

    def say(self, message):
        self.messages.append(message)

    def curve(self, name):
        return [values[name] for _, values in self.points if name in values]


def train(folder, settings, model=None, kill_at=None, metric=None, corpus=TRAIN):
    folder.mkdir(exist_ok=True)
    model, watcher = model or luong(dropout=0.3), Watcher(kill_at)

    def build():
        return model.build(SOURCE_WORDS, TARGET_WORDS)

    trainer = Trainer(build, corpus, VALID, settings, folder, watcher, metric)
    trainer.run()
    return trainer, watcher


def same_weights(one, other):
    return all(map(torch.equal, one.model.parameters(), other.model.parameters()))


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [
        luong(embedding=24, hidden=32, layers=1, bidirectional=True, attention="concat"),
        bahdanau(embedding=24, hidden=24, alignment=24, maxout=24, init="glorot"),
        zhao(embedding=24, hidden=32, layers=1),
    ],
    ids=["luong", "bahdanau", "zhao"],
)
def test_a_model_learns_to_reverse(tmp_path, model):
    settings = TrainSettings(epochs=6, batch_size=32, rate=0.02, clip_norm=1, schedule="linear")
    trainer, _ = train(tmp_path, settings, model, corpus=reversal_corpus(1500))
    sources = [[4, 5, 6, 7], [10, 4], [9, 8, 9, 5, 6]]
    batch = batch_of(sources).to(trainer.model.device)
    lists = search(trainer.model, batch, 3, SearchSettings())
    assert [found[0].tokens for found in lists] == [source[::-1] for source in sources]


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        RESTLESS,
        replace(
            RESTLESS, optimizer="sgd", momentum=0.8, rate=2.0, clip_norm=1, loss_per="sentence"
        ),
        replace(RESTLESS, optimizer="adadelta", rate=None, schedule="step", shuffle="once"),
        replace(RESTLESS, steps=200, patience=3, micro_batch=3),
    ],
    ids=["adam", "sgd", "adadelta", "early-stop"],
)
@pytest.mark.parametrize(
    "model", [luong(dropout=0.3), bahdanau(dropout=0.3, tie_output=True), zhao(outer_dropout=0.2)]
)
def test_a_killed_training_resumes_to_the_same_weights_and_curves(tmp_path, settings, model):
    whole, undisturbed = train(tmp_path / "whole", settings, model)
    for kill_at in (7, 11):
        with pytest.raises(Killed):
            train(tmp_path / "killed", settings, model, kill_at)
    resumed, watcher = train(tmp_path / "killed", settings, model)
    assert watcher.steps[0] == 9
    assert watcher.points == undisturbed.points
    assert same_weights(resumed, whole)


def test_a_transformer_on_batches_by_tokens_resumes_to_the_same_weights(tmp_path):
    schedule = {"optimizer": "adamw", "rate": 0.02, "schedule": "inverse_sqrt", "warmup_steps": 4}
    settings = TrainSettings(epochs=2, batch_tokens=30, micro_batch=4, validate_every=3, **schedule)
    model = transformer(layers=1, dropout=0.3)
    whole, undisturbed = train(tmp_path / "whole", settings, model)
    with pytest.raises(Killed):
        train(tmp_path / "killed", settings, model, kill_at=4)
    resumed, watcher = train(tmp_path / "killed", settings, model)
    assert watcher.steps[0] == 3
    assert watcher.points == undisturbed.points
    assert same_weights(resumed, whole)
    assert resumed.progress.tokens == 2 * (len(TRAIN.target.ids) + len(TRAIN))


@pytest.mark.parametrize("kill_at", [6, 8])
def test_embeddings_are_renormalised_at_each_epochs_start_also_on_resume(tmp_path, kill_at):
    frozen = train(tmp_path / "frozen", replace(RESTLESS, steps=1, rate=1e-9), rush())[0].model
    for table in (frozen.source_embedding, frozen.target_embedding, frozen.context_embedding):
        assert table.weight.norm(dim=1).max().item() == pytest.approx(1)

    settings = replace(RESTLESS, validate_every=kill_at - 1)  # at an epoch's end, or inside one
    whole, undisturbed = train(tmp_path / "whole", settings, rush())
    with pytest.raises(Killed):
        train(tmp_path / "killed", settings, rush(), kill_at)
    resumed, watcher = train(tmp_path / "killed", settings, rush())
    assert watcher.points == undisturbed.points
    assert same_weights(resumed, whole)


@pytest.mark.slow
def test_a_long_epoch_is_checkpointed_between_validations(tmp_path, monkeypatch):
    monkeypatch.setattr(trainer_module, "_CHECKPOINT_SECONDS", 0.0)
    settings = replace(RESTLESS, steps=60, rate=0.01, validate_every=1000)
    whole, _ = train(tmp_path / "whole", settings)
    with pytest.raises(Killed):
        train(tmp_path / "killed", settings, kill_at=57)
    resumed, watcher = train(tmp_path / "killed", settings)
    assert watcher.steps[0] == 50
    assert same_weights(resumed, whole)


@pytest.mark.slow
@pytest.mark.parametrize(("first", "resumes_at"), [(10, 10), (12, 12), (30, 0)])
def test_a_changed_budget_gives_what_a_fresh_training_gives(tmp_path, first, resumes_at):
    fresh, expected = train(tmp_path / "fresh", RESTLESS)
    train(tmp_path / "changed", replace(RESTLESS, steps=first))
    changed, watcher = train(tmp_path / "changed", RESTLESS)
    assert watcher.steps[0] == resumes_at
    assert watcher.curve("valid/loss") == expected.curve("valid/loss")
    assert same_weights(changed, fresh)


@pytest.mark.slow
@pytest.mark.parametrize(
    "damage", [lambda x: x[:-100], lambda x: x[:-9] + b"\x55" * 9, bytes.upper]
)
def test_a_damaged_checkpoint_starts_the_training_again(tmp_path, damage):
    first, _ = train(tmp_path, RESTLESS)
    path = tmp_path / "checkpoint.safetensors"
    path.write_bytes(damage(path.read_bytes()))
    second, watcher = train(tmp_path, RESTLESS)
    assert "damaged" in watcher.messages[0]
    assert same_weights(first, second)


def test_a_short_trial_leaves_a_longer_trainings_checkpoint_alone(tmp_path):
    train(tmp_path, RESTLESS)
    train(tmp_path, replace(RESTLESS, steps=4))
    assert train(tmp_path, replace(RESTLESS, steps=21))[1].steps[0] == 20


@pytest.mark.slow
@pytest.mark.parametrize(("first", "second"), [(1, 3), (3, 1)])
def test_a_changed_patience_gives_what_a_fresh_training_gives(tmp_path, first, second):
    long = replace(RESTLESS, steps=600)
    fresh, _ = train(tmp_path / "fresh", replace(long, patience=second))
    earlier, _ = train(tmp_path / "changed", replace(long, patience=first))
    changed, watcher = train(tmp_path / "changed", replace(long, patience=second))
    assert watcher.steps[0] == (earlier.progress.step if first < second else 0)
    assert changed.progress.step == fresh.progress.step
    assert same_weights(changed, fresh)


def test_saved_weights_are_as_readable_as_their_folder(tmp_path):
    tmp_path.chmod(0o755)
    train(tmp_path, replace(RESTLESS, steps=1))
    assert (tmp_path / "checkpoint.safetensors").stat().st_mode & 0o777 == 0o644


def test_the_seed_decides_the_weights(tmp_path):
    one, other = (train(tmp_path / str(seed), replace(RESTLESS, seed=seed))[0] for seed in (1, 2))
    assert not same_weights(one, other)


def test_patience_stops_training_and_the_best_perplexity_is_kept(tmp_path):
    trainer, watcher = train(tmp_path, replace(RESTLESS, steps=600, patience=2))
    curve = watcher.curve("valid/perplexity")
    assert trainer.progress.step < 600
    assert curve.index(min(curve)) == len(curve) - 3
    assert perplexity(trainer.model, VALID, 5) == pytest.approx(min(curve))


@pytest.mark.slow
def test_the_rate_halves_after_each_validation_that_is_worse_than_the_one_before(tmp_path):
    _, watcher = train(tmp_path, replace(RESTLESS, steps=45))
    curve, rates = watcher.curve("valid/perplexity"), watcher.curve("train/rate")
    rises = [sum(curve[i] >= curve[i - 1] for i in range(1, n)) for n in range(len(rates))]
    assert rises[-1] > 0
    assert rates == pytest.approx([0.4 / 2**count for count in rises])


def test_the_tasks_metric_can_choose_the_checkpoint(tmp_path):
    values = iter([10.0, 30.0, 20.0, 5.0])
    settings = replace(RESTLESS, steps=12, rate=0.01, select_by="bleu")
    trainer, watcher = train(tmp_path, settings, metric=lambda model: next(values))
    curve = watcher.curve("valid/perplexity")
    assert curve[1] > min(curve)
    assert (trainer.progress.best_step, trainer.progress.best["bleu"]) == (6, 30.0)
    assert perplexity(trainer.model, VALID, 5) == pytest.approx(curve[1])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_of_the_four_best_checkpoints_the_one_trained_longest_is_kept(tmp_path, seed):
    values = random.Random(seed).sample(range(100), 10)
    coming = iter(values)
    settings = replace(RESTLESS, steps=10, validate_every=1, select_by="bleu", select_among=4)
    trainer, watcher = train(tmp_path, settings, metric=lambda model: next(coming))
    chosen = max(sorted(range(10), key=values.__getitem__)[-4:])
    assert trainer.progress.best_step == chosen + 1
    expected = watcher.curve("valid/perplexity")[chosen]
    assert perplexity(trainer.model, VALID, 5) == pytest.approx(expected)


def test_loss_per_sentence_scales_the_gradient_by_the_mean_length(tmp_path):
    norms = {}
    for unit in ("token", "sentence"):
        _, watcher = train(tmp_path / unit, TrainSettings(steps=1, batch_size=40, loss_per=unit))
        (norms[unit],) = watcher.curve("train/gradient_norm")
    assert norms["sentence"] / norms["token"] == pytest.approx(len(TRAIN.target.ids) / 40 + 1)


def test_a_uniform_model_has_the_vocabularys_size_as_its_perplexity():
    model = lively_model(luong())
    torch.nn.init.zeros_(model.output.weight)
    torch.nn.init.zeros_(model.output.bias)
    assert perplexity(model, VALID, 5) == pytest.approx(TARGET_WORDS)


def test_divergence_is_named(tmp_path):
    with pytest.raises(S2SError, match=r"diverged.*train\.rate"):
        train(tmp_path, replace(RESTLESS, optimizer="sgd", rate=1e30))


def test_a_few_batches_without_a_finite_gradient_are_skipped_and_counted(tmp_path, monkeypatch):
    spoilt, steps, add = {2, 3, 9}, iter(range(1000)), Gradient.add

    def add_and_spoil(self, local):
        nll = add(self, local)
        if next(steps) not in spoilt:
            return nll
        next(self._model.parameters()).grad[0] = nll = nll * math.nan
        return nll

    monkeypatch.setattr(Gradient, "add", add_and_spoil)
    trainer, watcher = train(tmp_path / "few", replace(RESTLESS, rate=0.02))
    assert trainer.progress.skipped == 3
    assert "3 of 12 gradients were not finite, and their batches were skipped" in watcher.messages
    assert all(map(math.isfinite, watcher.curve("train/loss") + watcher.curve("valid/loss")))
    spoilt.update(range(22, 1000))
    with pytest.raises(S2SError, match="diverged: 13 of 15 gradients were not finite"):
        train(tmp_path / "many", replace(RESTLESS, rate=0.02))


@pytest.mark.parametrize(("renormalise", "short"), [("paper", []), ("authors", ["target"])])
def test_rushs_authors_keep_renormalised_embeddings_except_the_bags(tmp_path, renormalise, short):
    settings = replace(RESTLESS, steps=5, validate_every=None)
    model = train(tmp_path, settings, rush(encoder="bag", renormalise=renormalise))[0].model
    tables = {"source": model.source_embedding, "target": model.target_embedding}
    assert [name for name in tables if tables[name].weight.norm(dim=1).max() < 1.001] == short

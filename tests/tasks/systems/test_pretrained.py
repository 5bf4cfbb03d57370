import json
import shutil
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

import s2s
from s2s.errors import InputError
from s2s.flows.config.load import load_recipe
from s2s.s2s_models.fast import cpu, linear
from s2s.s2s_models.training import trainer
from s2s.tasks.systems.pretrained import engine
from s2s.tasks.systems.pretrained.hub import wanted_files
from s2s.tasks.systems.pretrained.inputs import Reading
from s2s.tasks.systems.pretrained.network import PretrainedNetwork, with_lora
from s2s.tasks.systems.pretrained.new_tokens import NewEmbeddings
from s2s.tasks.text.answers import PassageSettings
from s2s.tasks.text.reader import Source, TextSettings
from tests import tiny_pretrained
from tests.building import build, graph_of
from tests.s2s_models.small import batch_of

QUICK = "train: {steps: 4, rate: 0.01, precision: fp32}"
ODD = "Noël\u00a0: cœur {x} m² … </s> <unk>"


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    return {
        name: getattr(tiny_pretrained, name)(folder / name) for name in ("t5", "bart", "marian")
    }


def system(name, settings=QUICK):
    return f"systems={{luong: null, mine: {{model: pretrained, name: '{name}', {settings}}}}}"


def plain(folder, sources, prompt="", **search):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)
    found = (
        model.generate(**tokenizer(prompt + x, return_tensors="pt"), **search) for x in sources
    )
    return [tokenizer.decode(ids[0], skip_special_tokens=True).strip() for ids in found]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "method"), [("t5", "full"), ("bart", "lora"), ("marian", "full")])
def test_a_fine_tuned_model_learns_stands_alone_and_opens_in_transformers(
    project, tiny, name, method
):
    sources, targets = ["one one one one", "zero", "two three"], ["un", "zéro", "deux trois"]
    for name_of_file, texts in (("train.en.gz", sources), ("train.fr", targets)):
        project.write(name_of_file, "".join(f"{text}\n" for text in texts) * 4)
    project.write("valid.en", "Zero\n")
    project.write("valid.fr", "zéro\n")
    steps = "steps: 100, validate_every: 50, select_among: 2"
    training = f"method: {method}, train: {{{steps}, rate: 0.01, precision: fp32}}"
    built = build(project, "package", system(tiny[name], training), "data.drop_overlap=false")
    curves = [point for _, point in built["train:mine"][0].curves if "valid/loss" in point]
    assert len(curves) == 2
    folder = built["package:mine"][1]
    assert [path.name for path in folder.glob("*.safetensors")] == ["model.safetensors"]

    model = s2s.load_model(folder)
    outputs = model.generate([*sources, ""], beam=1)
    assert outputs.pop() == ""
    assert outputs == targets
    prompt = json.loads((folder / "reading.json").read_text())["prompt"]
    assert prompt == ("translate English to French: " if name == "t5" else "")
    assert outputs == plain(folder, sources, prompt, max_new_tokens=40)

    (listed,) = model.n_best(sources[:1], 3)
    assert [x.score for x in listed] == sorted((x.score for x in listed), reverse=True)
    (rescored,) = model.rescore(sources[:1], [listed[0].text])
    assert rescored.features == pytest.approx(listed[0].features, abs=1e-4)


def test_a_renamed_folder_is_not_fine_tuned_again(project, tiny):
    renamed = shutil.copytree(tiny["t5"], project.folder / "renamed")
    first, second = (
        build(project, "train", system(x))["train:mine"][0] for x in (tiny["t5"], renamed)
    )
    assert first.key == second.key


def test_the_report_says_what_t5_has_seen(project, tiny):
    short = "fine_tune: false, decode: {max_length_ratio: 0, max_length_extra: 2}"
    report = build(project, "report", system(tiny["t5"], short))["report:mine"][1]
    for name in ("report.html", "summary.txt"):
        assert "training included WMT and SQuAD" in (report / name).read_text()


def test_the_search_is_ours_and_never_the_checkpoints(project, tiny):
    limits = "fine_tune: false, decode: {max_length_ratio: 1, max_length_extra: 9}"
    model = s2s.load_model(
        build(project, "package", system(tiny["bart"], limits))["package:mine"][1]
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny["bart"])
    sources, ours = (
        ["one", "one two three four ten zero"],
        {"num_beams": 1, "no_repeat_ngram_size": 0},
    )
    expected = [
        plain(tiny["bart"], [text], max_new_tokens=len(tokenizer(text).input_ids) + 10, **ours)[0]
        for text in sources
    ]
    assert model.generate(sources, beam=1) == expected != plain(tiny["bart"], sources)


@pytest.mark.parametrize("name", ["t5", "bart"])
def test_no_character_of_the_training_text_is_lost(project, tiny, name):
    project.edit("train.fr", "\n", unicodedata.normalize("NFD", f" {ODD.partition('<')[0]}\n"))
    project.edit("train.fr", "\n", " />\n")
    folder = build(project, "pieces", system(tiny[name]))["pieces:train/mine"][1]
    for tokenizer in (
        engine.open_tokenizer(folder, ""),
        transformers.AutoTokenizer.from_pretrained(folder),
    ):
        ids = tokenizer(text_target=ODD).input_ids
        assert tokenizer.decode(ids, skip_special_tokens=True) == ODD


def test_marian_keeps_new_characters_that_stand_side_by_side(project, tiny):
    project.edit("train.fr", "\n", " créée {} «é»\n")
    folder = build(project, "pieces", system(tiny["marian"]))["pieces:train/mine"][1]
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    for side in ("text", "text_target"):
        ids = tokenizer(**{side: "créée {} «é»"}).input_ids
        assert tokenizer.decode(ids, skip_special_tokens=True) == "créée {} «é»"


def test_a_model_that_takes_its_language_as_a_token_is_refused(project, tiny, tmp_path):
    folder = shutil.copytree(tiny["bart"], tmp_path / "many")
    transformers.NllbTokenizer().save_pretrained(folder)
    with pytest.raises(InputError, match="must be told its languages"):
        build(project, "pieces", system(folder))


@pytest.mark.parametrize("name", ["t5", "bart", "marian"])
def test_what_new_tokens_have_learned_is_in_the_saved_weights(tiny, name):
    model = engine.open_model(tiny[name], "")
    size = model.config.vocab_size
    new, ids = (
        NewEmbeddings(model, {size: [5], size + 1: []}, 0.001),
        torch.tensor([[5, size, size + 1]]),
    )
    before = model(ids, decoder_input_ids=ids).logits
    before.log_softmax(2)[0, 0, size].backward()
    torch.optim.Adam(new.parameters(), 0.01).step()
    trained = model(ids, decoder_input_ids=ids).logits
    new.fold()
    assert not trained.allclose(before, atol=0.01)
    torch.testing.assert_close(model(ids, decoder_input_ids=ids).logits, trained)


def test_new_embeddings_leave_a_separate_output_layer_as_it_is(tiny, tmp_path):
    """flan-t5's configuration loads as tied, and its weights are not."""
    folder = tiny_pretrained.t5(tmp_path)
    weights = load_file(folder / "model.safetensors")
    own = weights["lm_head.weight"] = torch.randn_like(weights["shared.weight"])
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    model = engine.open_model(folder, "")
    NewEmbeddings(model, {len(own): [5]}, 0.01).fold()
    engine.save(model, engine.open_tokenizer(folder, ""), tmp_path / "grown")
    grown = engine.open_model(tmp_path / "grown", "")
    assert len(grown.lm_head.weight) == len(own) + 1
    assert grown.lm_head.weight[:-1].equal(own)
    assert grown.shared.weight[:-1].equal(weights["shared.weight"])


@pytest.mark.slow
def test_an_interrupted_fine_tuning_resumes_to_the_same_weights_and_is_continued(
    project, tiny, monkeypatch
):
    settings = system(tiny["t5"], "train: {steps: 9, validate_every: 3, precision: fp32}")
    whole = build(project, "package", settings)
    saved = whole["package:mine"][1]
    (project.workspace / f"store/keys/{whole['train:mine'][0].key}.json").unlink()
    for checkpoint in project.workspace.glob("store/work/*/*"):
        checkpoint.unlink()

    def stop_after_saving(self, save=trainer.Trainer._save):
        save(self)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trainer.Trainer, "_save", stop_after_saving)
        build(project, "train", settings)
    project.capture.readouterr()
    assert build(project, "train", settings)["train:mine"][0].files == whole["train:mine"][0].files
    assert "resuming at step 3" in project.capture.readouterr().err

    with pytest.raises(InputError, match=r"give it as `train\.init_from`"):
        build(project, "train", system(saved))
    kept = build(project, "package", system("a/b", "fine_tune: false"), f"train.init_from={saved}")
    assert "trained_on.parquet" in kept["package:mine"][0].files

    project.edit("train.fr", "\n", " œ\n")
    continued = system("nobody/nothing", "train: {steps: 1, rate: 0.00000001}")
    built = build(project, "train", continued, f"train.init_from={saved}")
    assert built["pieces:train/mine"][0].result.facts["new_characters"] == 1
    before, after = (x["train:mine"][0].result.perplexity.value for x in (whole, built))
    assert after == pytest.approx(before, rel=0.05)


def test_it_takes_only_beams_seed_and_splitting_from_the_recipe(project):
    recipe = load_recipe(str(project.recipe), [system("a/b", "train: {epochs: 7}"), "seeds=[4, 5]"])
    own = recipe.systems["mine.seed5"]
    assert (own.train.seed, own.train.epochs, own.train.rate, own.train.label_smoothing) == (
        5,
        7,
        None,
        0,
    )
    assert (own.decode.beams, own.decode.split_sentences, own.decode.unknown) == (
        (1, 3),
        True,
        "keep",
    )
    assert [node.id for node in graph_of(recipe) if node.stage.name == "fetch"] == ["fetch:a/b"]


@pytest.mark.slow
def test_plan_shows_the_download_and_imports_nothing_heavy(project):
    heavy = "{'torch', 'transformers', 'huggingface_hub'}"
    code = f"import sys; from s2s.flows.cli import main; main(); print({heavy} & set(sys.modules))"
    arguments = "plan", project.recipe, "--workspace", project.workspace, "--set", system("a/b")
    printed = subprocess.check_output([sys.executable, "-c", code, *arguments], text=True)
    assert printed.startswith("fetch:a/b")
    assert printed.endswith("set()\n")


def test_only_settings_tokenizers_and_one_kind_of_weights_are_taken():
    small = ["config.json", "spiece.model", "tokenizer.json"]
    others = [
        "modeling.py",
        "tf_model.h5",
        "training_args.bin",
        "onnx/config.json",
        "../config.json",
    ]
    assert wanted_files([*small, *others, "pytorch_model.bin"]) == [*small, "pytorch_model.bin"]
    assert wanted_files([*small, "pytorch_model.bin", "model.safetensors"])[3:] == [
        "model.safetensors"
    ]


def test_no_kernel_comes_from_the_hub_whatever_a_model_asks_for(tiny, tmp_path):
    folder = shutil.copytree(tiny["bart"], tmp_path / "asking")
    config = json.loads((folder / "config.json").read_text())
    asked = dict.fromkeys(("attn_implementation", "_attn_implementation"), "kernels-community/x")
    (folder / "config.json").write_text(json.dumps(config | asked))
    model = engine.open_model(folder, "")
    assert (model.use_kernels, model.config._attn_implementation) == (False, "sdpa")


class _Trap:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return open, (self.path, "w")


def test_older_weights_are_read_and_no_code_of_a_folder_runs(project, tmp_path):
    folder, sprung = tiny_pretrained.t5(tmp_path / "old"), tmp_path / "sprung"
    weights = load_file(folder / "model.safetensors")
    (folder / "model.safetensors").unlink()
    torch.save(
        {name: weight.half() for name, weight in weights.items()}, folder / "pytorch_model.bin"
    )
    as_it_is = system(folder, "fine_tune: false")
    packaged = load_file(
        build(project, "package", as_it_is)["package:mine"][1] / "model.safetensors"
    )
    assert packaged["shared.weight"].equal(weights["shared.weight"].half().float())

    torch.save(weights | {"trap": _Trap(sprung)}, folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="its weights hold more than tensors"):
        build(project, "package", as_it_is)
    torch.save({"shared.weight": weights["shared.weight"]}, folder / "pytorch_model.bin")
    with pytest.raises(InputError, match=r"it lacks \d+ weights"):
        build(project, "package", as_it_is)
    (folder / "own.py").write_text(f"open({str(sprung)!r}, 'w')")
    (folder / "config.json").write_text(
        '{"model_type": "own", "auto_map": {"AutoConfig": "own.C"}}'
    )
    with pytest.raises(InputError, match="old cannot be opened"):
        build(project, "package", as_it_is)
    assert not sprung.exists()


@pytest.mark.parametrize(
    ("name", "settings", "more", "message"),
    [
        ("t5", QUICK, "data.languages=[en, ru]", "cannot write .* of the text's letters"),
        ("bart", QUICK, "data.languages=[en, ru]", "spells the text byte by byte"),
        ("marian", QUICK, "data.languages=[en, de]", "it translates en to fr"),
        ("t5", "fine_tune: false", "data.languages=[en, de]", "has no prompt of its own"),
        ("t5", "decode: {no_repeats: true}", "seeds=1", "has no `decode.no_repeats`"),
        ("t5", QUICK, "data={tokenizer: moses, train: {pretokenized: true}}", "from the tokens of"),
        ("./missing", QUICK, "seeds=1", "missing has no config.json"),
        ("a/b", QUICK, "seeds=1", "a/b cannot be downloaded from Hugging Face"),
    ],
)
def test_a_model_that_cannot_work_says_why(project, tiny, name, settings, more, message):
    if "ru" in more:
        for split, rows in (("train", 400), ("valid", 12), ("test", 10)):
            project.write(f"{split}.fr", "один два три.\n" * rows)
    with pytest.raises(InputError, match=message):
        build(project, "pieces", system(tiny.get(name, name), settings), more)


@pytest.mark.parametrize(
    ("level", "shown"),
    [
        ("sentence", "Then [[ Oslo ]] won."),
        ("paragraph", "Oslo is cold. Then [[ Oslo ]] won. Bye."),
    ],
)
def test_an_answer_is_marked_in_its_passage(tiny, level, shown):
    tokenizer, cut = engine.open_tokenizer(tiny["bart"], ""), []
    text = TextSettings(languages=("en", "en"), passage=PassageSettings(level=level, max_length=1))
    source = Source("Oslo is cold. Then Oslo won. Bye.", "Oslo", 19)
    (ids,) = Reading(prompt="", max_tokens=64, is_fine_tuned=True).ids(
        tokenizer, text, [source], cut.append
    )
    assert (tokenizer.decode(ids, skip_special_tokens=True), cut) == (shown, [])


@pytest.mark.parametrize(("name", "rank"), [("t5", 0), ("bart", 0), ("marian", 0), ("t5", 2)])
def test_our_products_give_the_gradient_of_torchs_own(tiny, name, rank, monkeypatch):
    monkeypatch.setattr(linear, "SMALLEST", 0)
    batch, gradients = batch_of([[9, 10, 11], [12]], target=[[13, 14], [15, 9, 10]]), []
    for is_ours in (False, True):
        monkeypatch.setattr(cpu, "MKL_IS_HALF_SPEED", is_ours)
        torch.manual_seed(0)
        model = engine.open_model(Path(tiny[name]), name)
        new = NewEmbeddings(model, {model.config.vocab_size: [5]}, 0.01)
        network = PretrainedNetwork(with_lora(model, rank) if rank else model, 1, new).eval()
        assert any(isinstance(layer, linear.Linear) for layer in network.modules()) == is_ours
        with linear.fixed_weights():
            loss = network.loss(batch, 0.1).objective
        trained = [weight for weight in network.parameters() if weight.requires_grad]
        gradients.append(torch.autograd.grad(loss, trained))
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-4)

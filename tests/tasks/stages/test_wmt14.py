"""Small archives that are laid out as the official ones. Nothing is downloaded."""

import gzip
import io
import tarfile

import pyarrow.parquet as pq
import pytest

from s2s.errors import InputError
from tests.building import build

TRAINING = {
    "training-parallel-europarl-v7.tgz": "training/europarl-v7.fr-en.{}",
    "training-parallel-nc-v9.tgz": "training/news-commentary-v9.fr-en.{}",
    "training-parallel-commoncrawl.tgz": "commoncrawl.fr-en.{}",
    "training-parallel-un.tgz": "un/undoc.2000.fr-en.{}",
    "training-giga-fren.tar": "giga-fren.release2.fixed.{}.gz",
}
SELECTED = ["ep7_pc45", "nc9", "dev08_11", "crawl", "ccb2_pc30", "un2000_pc34"]


def pack(path, files):
    with tarfile.open(path, "w:gz" if path.suffix == ".tgz" else "w") as archive:
        for name, text in files.items():
            content = text.encode(errors="surrogateescape")
            content = gzip.compress(content) if name.endswith(".gz") else content
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))


def both(name, english, french):
    return {name.format("en"): english, name.format("fr"): french}


@pytest.fixture
def wmt(project):
    for number, (archive, name) in enumerate(TRAINING.items()):
        # News Commentary really has a CR inside some of its lines.
        pack(project.folder / archive, both(name, f"It's\r{number}.\nYes\n", f"{number}\nOui\n"))
    pack(
        project.folder / "dev.tgz",
        both("dev/newstest2012.{}", "a\n", "b\n") | both("dev/newstest2013.{}", "YES \n", "d\n"),
    )
    test = {"ref.en": "<seg id=1>R&D</seg>\n", "src.fr": "<seg id=1>R et D</seg>\n"}
    pack(
        project.folder / "test-full.tgz",
        {f"test-full/newstest2014-fren-{name}.sgm": text for name, text in test.items()},
    )
    files = ["dev.tgz", *TRAINING]
    assert all((project.folder / name).is_file() for name in files)  # or they would be fetched
    data = "{corpus: wmt14, root: ., tokenizer: moses, vocab: {min_count: 1}}"
    project.recipe.write_text(f"extends: translation\ndata: {data}\n")
    return project


def column(built, name, key):
    return pq.read_table(built[name][1])[key].to_pylist()


@pytest.mark.slow
def test_the_five_corpora_are_read_from_their_archives(wmt):
    built = build(wmt, "encode")
    expected = [["It", "'s", str(number), "."] for number in range(5)]
    assert column(built, "clean:train", "source") == [expected[0], ["Yes"], *expected[1:]]
    dropped = pq.read_table(built["clean:train"][1] / "_dropped").to_pydict()
    assert (dropped["line"], dropped["reason"]) == ([2] * 4, ["duplicate"] * 4)
    assert dropped["file"][-1].startswith("giga-fren.release2.fixed.en.gz")
    assert built["encode:valid"][0].result.rows == 2
    assert column(built, "ingest:newstest2014", "source") == ["R&D"]
    assert built["overlap:train"][0].result.facts == {"valid/rows": 1, "newstest2014/rows": 0}


def test_french_to_english_swaps_the_files(wmt):
    built = build(wmt, "ingest", "data.languages=[fr, en]", "data.train.part=un")
    assert column(built, "ingest:train", "source") == ["3", "Oui"]
    assert column(built, "ingest:newstest2014", "target") == ["R&D"]


@pytest.mark.slow
def test_the_published_selection_is_taken_as_tokens_without_mosess_escapes(wmt):
    with pytest.raises(InputError, match=r"bitexts\.tgz is missing.*does not download it"):
        build(wmt, "ingest", "data.corpus=wmt14-selected")
    files = {}
    for name in SELECTED:
        files |= both(f"bitexts.selected/{name}.{{}}.gz", f"It &apos;s {name}.\n", "x\n")
    pack(wmt.folder / "bitexts.tgz", files)
    built = build(wmt, "clean", "data.corpus=wmt14-selected")
    assert column(built, "clean:train", "source") == [["It", "'s", f"{x}."] for x in SELECTED]

    own = f"{{source: {wmt.folder}/valid.en, target: {wmt.folder}/valid.fr}}"
    built = build(wmt, "clean", "data.corpus=wmt14-selected", f"data.train=[{{part: nc9}}, {own}]")
    assert column(built, "clean:train", "source")[1][-1] == "."
    with pytest.raises(InputError, match="Give it raw files"):
        build(wmt, "clean", "data={corpus: wmt14-selected, tokenizer: sentencepiece}")


def test_a_faulty_archive_or_part_is_refused(wmt):
    with pytest.raises(InputError, match=r"no part `europal`\. Did you mean `europarl`"):
        build(wmt, "ingest", "data.train.part=europal")
    archive = wmt.folder / "training-parallel-un.tgz"
    archive.write_bytes(archive.read_bytes()[:60])
    with pytest.raises(InputError, match="Get the whole archive again"):
        build(wmt, "ingest")
    pack(archive, {"other": ""})
    with pytest.raises(InputError, match=r"does not hold un/undoc\.2000\.fr-en\.en"):
        build(wmt, "ingest")


def test_a_damaged_line_costs_an_official_training_file_only_its_pair(wmt):
    english = ["one", "a\0b", "three", "x" * 2_500_000, "five", "six"]
    french = ["un", "deux", "trois", "quatre", "cinq", "s\udce9x"]
    texts = ("\n".join(side) + "\n" for side in (english, french))
    pack(wmt.folder / "training-parallel-un.tgz", both("un/undoc.2000.fr-en.{}", *texts))
    built = build(wmt, "clean", "data.train.part=un")
    assert built["ingest:train"][0].result.facts["damaged_lines"] == 3
    assert column(built, "clean:train", "source") == [["one"], ["three"], ["five"]]
    assert column(built, "clean:train", "target") == [["un"], ["trois"], ["cinq"]]
    assert pq.read_table(built["clean:train"][1] / "_dropped")["line"].to_pylist() == [2, 4, 6]
    assert "fr-en.en:2: holds a NUL byte" in wmt.capture.readouterr().err

    pack(wmt.folder / "dev.tgz", both("dev/newstest2012.{}", "a\0\n", "b\n"))
    with pytest.raises(InputError, match="holds a NUL byte"):
        build(wmt, "ingest", "data.train.part=un")

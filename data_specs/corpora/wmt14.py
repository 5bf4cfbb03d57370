"""WMT-14 English and French (Bojar et al. 2014), and Schwenk's selection from it.

Each part is under its owner's terms.
"""

from s2s.data_specs.corpora.corpus import Corpus, Split
from s2s.data_specs.corpora.download import Download

_LANGUAGES = ("en", "fr")
_TRAINING = {
    "europarl": (
        Split("training/europarl-v7.fr-en.{language}", rows=2_007_723),
        "wmt13/training-parallel-europarl-v7.tgz",
        "0224c7c710c8a063dfd893b0cc0830202d61f4c75c17eb8e31836103d27d96e7",
        657_632_379,
    ),
    "news-commentary": (
        Split("training/news-commentary-v9.fr-en.{language}"),
        "wmt14/training-parallel-nc-v9.tgz",
        "cb8953f292298e6877ae433c98912b927cb0766b303f4540512ddd286c748485",
        80_418_416,
    ),
    "commoncrawl": (
        Split("commoncrawl.fr-en.{language}"),
        "wmt13/training-parallel-commoncrawl.tgz",
        "c7a74e2ea01ac6c920123108627e35278d4ccb5701e15428ffa34de86fa3a9e5",
        918_311_367,
    ),
    "un": (
        Split("un/undoc.2000.fr-en.{language}"),
        "wmt13/training-parallel-un.tgz",
        "29141b5c1eba149a94f7a59d3b1a834b2e47fe0f8758d68dcd77a3d3f497ee47",
        2_365_634_246,
    ),
    "giga": (
        Split("giga-fren.release2.fixed.{language}.gz"),
        "wmt10/training-giga-fren.tar",
        "3ff8319f6919393520559bfbc7ad6a747ec81b3abc7be9993b338d4b017b4d9a",
        2_595_102_720,
    ),
}
_VALID = {
    "newstest2012": Split("dev/newstest2012.{language}", rows=3003),
    "newstest2013": Split("dev/newstest2013.{language}", rows=3000),
}
# The whole set, which the papers use. A filtered one of 2,737 pairs has the same file names.
_TEST = Split("test-full/newstest2014.{language}", rows=3003)
_SELECTED = {
    name: Split(f"bitexts.selected/{name}.{{language}}.gz")
    for name in ("ep7_pc45", "nc9", "dev08_11", "crawl", "ccb2_pc30", "un2000_pc34")
}


def _members(*splits: Split) -> dict[str, str]:
    names = (split.file.format(language=code) for split in splits for code in _LANGUAGES)
    return {name: name for name in names}


def _test_members(folder: str) -> dict[str, str]:
    return {
        _TEST.file.format(language=language): f"{folder}/newstest2014-fren-{role}.{language}.sgm"
        for language, role in (("en", "ref"), ("fr", "src"))
    }


_HELD_OUT = {"valid": Split(parts=_VALID), "newstest2014": _TEST}
_HELD_OUT_ARCHIVES = (
    # First, because the dev.tgz of 2014 lacks the test set, which later ones hold.
    Download("https://statmt.org/wmt14/test-full.tgz", "", members=_test_members("test-full")),
    Download(
        "http://data.statmt.org/wmt19/translation-task/dev.tgz",
        "7a7deccf82ebb05ba508dba5eb21356492224e8f630ec4f992132b029b4b25e7",
        size=38_654_961,
        members=_members(*_VALID.values()) | _test_members("dev"),
    ),
)

WMT14 = Corpus(
    name="wmt14",
    base="translation",
    languages=_LANGUAGES,
    splits={"train": Split(parts={name: row[0] for name, row in _TRAINING.items()}), **_HELD_OUT},
    downloads=(
        *(
            Download(f"http://www.statmt.org/{path}", sha256, members=_members(split), size=size)
            for split, path, sha256, size in _TRAINING.values()
        ),
        *_HELD_OUT_ARCHIVES,
    ),
)

WMT14_SELECTED = Corpus(
    name="wmt14-selected",
    base="translation",
    languages=_LANGUAGES,
    splits={"train": Split(parts=_SELECTED, pretokenized=True), **_HELD_OUT},
    downloads=(
        Download(
            "http://www-lium.univ-lemans.fr/~schwenk/cslm_joint_paper/data/bitexts.tgz",
            "",
            members=_members(*_SELECTED.values()),
        ),
        *_HELD_OUT_ARCHIVES,
    ),
)

"""The project that a release is given to run: synthetic data, recipes, and sources to decode."""

import json
import random

_NOUNS = {"cat": "le chat", "dog": "le chien", "man": "l'homme", "child": "l'enfant"}
_VERBS = {"sees": "voit", "likes": "aime", "follows": "suit"}
_COUNTED = {"boats": "bateaux", "keys": "clés"}
_TOWNS = ["Oslo", "Lima", "Bergen", "Quito"]
_SYLLABLES = [first + second for first in "bdklmnrst" for second in "aeiou"]

# A plain source comes first. A model must go on treating the odd ones as it did.
_SENTENCES = [
    "The cat sees the man.",
    "The dog likes the child. The man follows the cat.",
    "The Child Follows The Dog.",
    "12 + 7 = ?!",
    "The man sees 3 keys.",
    "The dog likes 1,250 boats.",
    "The cat’s friend sees Zoë at zoe@example.org.",
]
_NEWS = [
    "On Monday the zoo in Oslo bought 73 lamps.",
    "The museum in Lima sold 4 maps. The zoo in Quito lost 512 bells.",
    "The Council In Bergen Lost 20 Maps Last Week.",
    "12 + 7 = ?!",
    "In 2014 the zoo in McAllen sold 1,250 bells for $3.50.",
]
_STORIES = [
    {"context": "Kadomi painted the mill in 1742.", "answer": "Kadomi"},
    {"context": "Bo opened the tower in 1801. Li painted the mill in 1950.", "answer": "1950"},
    {"context": "Ada Opened The Bridge In 1666.", "answer": "1666"},
    {"context": "12 + 7 = ?!", "answer": "7"},
    {"context": "McKay opened the 2 towers in 1,250 days.", "answer": "1,250"},
]
SOURCES = {
    "words": _SENTENCES,
    "table": _SENTENCES,
    "pieces": _SENTENCES,
    "headlines": _NEWS,
    "asking": _STORIES,
}

# No dropout, whose random numbers differ between processors, and no schedule that an added
# epoch would restart.
_TRAIN = "train: {epochs: 36, batch_size: 16, rate: 0.02, warmup_steps: 0, patience: null}"
_PAIRS = """\
  languages: [en, fr]
  deduplicate: false
  train: {source: train.en, target: train.fr}
  valid: {source: valid.en, target: valid.fr}"""
_TUNING = "rounds: 1, restarts: 1, beam: 4"
RECIPES = {
    "words": f"""\
extends: translation
data:
{_PAIRS}
  test:
    odd: {{source: odd.en, target: odd.fr}}
{_TRAIN}
decode: {{beams: [1, 4]}}
systems:
  luong: {{embedding: 12, hidden: 12, dropout: 0}}
  shortlisted:
    {{model: bahdanau, embedding: 8, hidden: 8, alignment: 8, maxout: 8, init: glorot,
     decode: {{shortlist: 2}}}}
  sutskever: {{model: sutskever, embedding: 8, hidden: 12, layers: 1, init_range: 0.3}}
  cho: {{model: cho, embedding: 8, hidden: 8, maxout: 8, init: glorot}}
  ensemble: {{model: ensemble, members: [luong, sutskever]}}
  phrases: {{model: phrases, order: 3, {_TUNING}}}
  rescored: {{model: rescored, base: phrases, by: luong, size: 4}}
  given: {{model: outputs, files: {{odd: odd.fr}}}}
""",
    "table": f"""\
extends: translation
data:
  languages: [en, fr]
  train: {{file: pairs.tsv, source: en, target: fr}}
  deduplicate: false
  hold_out: {{valid: 0.1, test: 0.1}}
{_TRAIN}
decode: {{beams: [4]}}
systems:
  luong: {{embedding: 8, hidden: 8, dropout: 0}}
register: sample
""",
    "pieces": f"""\
extends: translation
data:
{_PAIRS}
  tokenizer: sentencepiece
  pieces: 90
{_TRAIN}
decode: {{beams: [4]}}
systems:
  luong: {{embedding: 12, hidden: 12, dropout: 0}}
""",
    "headlines": f"""\
extends: summarization
data:
  train: {{source: train.article, target: train.title}}
  valid: {{source: valid.article, target: valid.title}}
{_TRAIN}
decode: {{beams: [4], max_length_extra: 8}}
systems:
  pointer: {{embedding: 8, hidden: 12, dropout: 0, outer_dropout: 0}}
  abs: {{model: rush, embedding: 6, hidden: 8}}
  ras: {{model: chopra, hidden: 8, init_range: 0.3}}
  abs-plus: {{model: extractive, base: abs, decode: {{fixed_length: 5}}, {_TUNING}}}
  ngram: {{model: ngram, order: 3}}
  retrieval: {{model: retrieval}}
  prefix: {{model: prefix, characters: 30}}
  compress: {{model: compress, decode: {{fixed_length: 5}}, {_TUNING}}}
  rewrite: {{model: rewrite, decode: {{fixed_length: 5}}, {_TUNING}}}
  topiary: {{model: topiary, topics: 1, decode: {{fixed_length: 5}}}}
""",
    "asking": f"""\
extends: questions
data:
  train: {{file: train.json}}
  valid: {{file: valid.json}}
  vocab: {{min_count: 5}}
{_TRAIN}
decode: {{beams: [4], max_length_extra: 10}}
systems:
  zhao: {{embedding: 8, hidden: 12, dropout: 0, outer_dropout: 0}}
""",
}


def _translation(draw):
    subject, verb = draw.choice([*_NOUNS]), draw.choice([*_VERBS])
    if draw.random() < 0.3:
        number, things = draw.choice("237"), draw.choice([*_COUNTED])
        english, french = f"{number} {things}", f"{number} {_COUNTED[things]}"
    else:
        noun = draw.choice([*_NOUNS])
        english, french = f"the {noun}", _NOUNS[noun]
    return (
        f"The {subject} {verb} {english}.",
        f"{_NOUNS[subject].capitalize()} {_VERBS[verb]} {french}.",
    )


def _headline(draw):
    who, town = draw.choice(["zoo", "museum", "council"]), draw.choice(_TOWNS)
    past, present = draw.choice([("bought", "buys"), ("sold", "sells"), ("lost", "loses")])
    number = draw.randrange(2, draw.choice([10, 100, 1000]))
    what = f"{number} {draw.choice(['lamps', 'maps', 'bells'])}"
    opening, ending = draw.choice(["The", "On Monday the"]), draw.choice([".", " last week."])
    return f"{opening} {who} in {town} {past} {what}{ending}", f"{town} {who} {present} {what}"


def _story(draw):
    name, year = "".join(draw.choices(_SYLLABLES, k=3)).capitalize(), draw.randrange(1000, 2000)
    verb, thing = draw.choice(["paint", "open"]), draw.choice(["mill", "tower", "bridge"])
    context = f"{name} {verb}ed the {thing} in {year}."
    answer, question = draw.choice(
        [(name, f"Who {verb}ed the {thing}?"), (str(year), f"When did {name} {verb} the {thing}?")]
    )
    found = {"text": answer, "answer_start": context.index(answer)}
    return {"context": context, "qas": [{"question": question, "answers": [found]}]}


def write_data(folder):
    def write(name, lines):
        (folder / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")

    draw = random.Random(0)
    for split, rows in [("train", 160), ("valid", 8)]:
        for make, sides in [(_translation, ("en", "fr")), (_headline, ("article", "title"))]:
            pairs = [make(draw) for _ in range(rows)]
            for index, side in enumerate(sides):
                write(f"{split}.{side}", [pair[index] for pair in pairs])
        stories = [_story(draw) for _ in range(rows)]
        write(f"{split}.json", [json.dumps({"data": [{"paragraphs": stories}]})])
    write("pairs.tsv", ["en\tfr", *("\t".join(_translation(draw)) for _ in range(200))])
    # A file of outputs answers only for its own set, so that set holds the sources to decode.
    write("odd.en", _SENTENCES)
    write("odd.fr", [_translation(draw)[1] for _ in _SENTENCES])

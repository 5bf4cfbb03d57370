"""The tables that stages hand to each other."""

import pyarrow as pa

PAIRS = pa.schema(
    [
        ("line", pa.int64()),  # in the raw file, from 1
        ("source", pa.string()),
        ("target", pa.string()),
        ("other_targets", pa.list_(pa.string())),  # further references
    ]
)
# The source is a context and the target a question. `line` counts the file's questions.
QUESTIONS = pa.schema(
    [*PAIRS, ("answer", pa.string()), ("answer_start", pa.int64()), ("id", pa.string())]
)
EXTRACTS = pa.schema([*PAIRS, ("id", pa.string())])  # of documents; the id is FILE:LINE
TOKENS = pa.schema(
    [("line", pa.int64()), ("source", pa.list_(pa.string())), ("target", pa.list_(pa.string()))]
)
# A tag is 1 inside the answer. `context` is a checksum, which the passages of one context share.
TAGGED_TOKENS = pa.schema([*TOKENS, ("tags", pa.list_(pa.int8())), ("context", pa.int64())])
FILE = pa.field("file", pa.string())  # from `clean` on, the raw files that a row's `line` is in
DIFFERENCE = pa.field("difference", pa.float32())  # from `select` on
OVERLAP = pa.schema(
    [
        ("set", pa.string()),
        FILE,
        ("line", pa.int64()),
        ("source", pa.string()),
        ("matches", pa.int64()),  # in the training files; then where the first is
        ("training_file", pa.string()),
        ("training_line", pa.int64()),
    ]
)
DROPPED = pa.schema([FILE, ("line", pa.int64()), ("reason", pa.string())])
WORDS = pa.schema([("word", pa.string()), ("count", pa.int64())])
ATTENTION = pa.schema(
    [
        ("row", pa.int64()),  # of the held-out set, from 0
        ("source", pa.list_(pa.string())),
        ("output", pa.list_(pa.string())),
        # For each output token and then the end: a weight for each source token and then the end.
        ("weights", pa.list_(pa.list_(pa.float32()))),
    ]
)
LISTS = pa.schema([("row", pa.int64()), ("text", pa.string()), ("tokenized", pa.string())])
OUTPUTS = pa.schema(
    [
        ("text", pa.string()),
        ("tokenized", pa.string()),
        ("log_prob", pa.float64()),
        ("score", pa.float64()),
    ]
)

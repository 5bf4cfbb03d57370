"""GloVe's published vectors (Pennington, Socher and Manning 2014; PDDL 1.0)."""

from s2s.data_specs.corpora.download import Download

_6B = Download(
    "https://nlp.stanford.edu/data/glove.6B.zip",
    "617afb2fe6cbd085c235baf7a465b96f4112bd7f7ccb2b2cbd649fed9cbcf2fb",
    size=862_182_613,
)
_840B = Download(
    "https://nlp.stanford.edu/data/glove.840B.300d.zip",
    "c06db255e65095393609f19a4cfca20bf3a71e20cc53e892aafa490347e3849f",
    size=2_176_768_927,
)

VECTORS = {f"glove.6B.{width}d": _6B for width in (50, 100, 200, 300)} | {"glove.840B.300d": _840B}
"""Each is the archive's member `NAME.txt`."""

description: Sutskever's SGD beside Adam, on Multi30k at an eighth of the width.
extends: sutskever2014

data: {corpus: multi30k, select: null, vocab: {size: 4000, target_size: 4000}}

train: {validate_every: null}

decode: {beams: 12}

systems:
  # The range is 0.08 times the root of 8, so that a layer starts with the paper's gain.
  own: &small {model: sutskever, embedding: 128, hidden: 128, init_range: 0.22}
  adam: {<<: *small, train: {optimizer: adam, rate: 0.003}}
  own-twice-as-long: {<<: *small, train: {epochs: 15, decay_after: 10, decay_every: 1}}

claims: []
papers: []

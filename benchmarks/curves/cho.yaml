description: Cho's Adadelta beside Adam, on Multi30k at a fifth of the width.
extends: cho2014

data: {corpus: multi30k, select: null, vocab: {size: 4000}}

train: {validate_every: null}

decode: {beams: 12}

systems:
  own: &small {model: cho, hidden: 200, maxout: 100, data: {max_length: 30}}
  adam: {<<: *small, train: {optimizer: adam, rate: 0.003}}
  own-glorot: {<<: *small, init: glorot}

claims: []
papers: []

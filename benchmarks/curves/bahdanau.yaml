description: Bahdanau's Adadelta beside Adam, in both orders, on Multi30k at an eighth of the width.
extends: bahdanau2015

data: {corpus: multi30k, select: null, max_length: 50, vocab: {size: 4000}}

train: {validate_every: null}

decode: {beams: 12}

systems:
  own: &small {model: bahdanau, embedding: 80, hidden: 128, alignment: 128, maxout: 64}
  adam: &adam {<<: *small, train: {optimizer: adam, rate: 0.003}}
  own-glorot: &glorot {<<: *small, init: glorot}
  own-glorot-groundhog: {<<: *glorot, step_order: groundhog}
  adam-groundhog: {<<: *adam, step_order: groundhog}

claims:
  - {better: own-glorot-groundhog, than: own-glorot, test_set: valid}
  - {better: adam-groundhog, than: adam, test_set: valid}
papers: []

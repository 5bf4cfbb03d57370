description: Zhao's SGD beside Adam, on the sentences of 16,000 questions at a fifth of the width.
extends: zhao2018-split1

data:
  passage: sentence
  train: {limit: 16000}
  valid: {limit: 2000}
  vocab: {target_size: 2000, vectors: glove.6B.50d}

decode: {beams: 1}

systems:
  own: &small {model: zhao, hidden: 120}
  adam: {<<: *small, train: {optimizer: adam, rate: 0.002, momentum: 0, loss_per: token}}

claims: []
papers: []

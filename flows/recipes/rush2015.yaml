description: Rush 2015's systems at the paper's size, on Gigaword and DUC. Needs a GPU and the files.

data:
  corpus: gigaword
  tokenizer: treebank
  lowercase: true
  mask_digits: true
  vocab: {size: 200000, min_count: 5}
  decoded_valid: 2000
  # Thirteen words about fill DUC's 75 bytes.
  tune: {decode: {fixed_length: 13}}
  test:
    duc2004: {decode: {fixed_length: 13}}

train:
  epochs: 15
  batch_size: 64
  optimizer: sgd
  rate: 0.05
  loss_per: sentence
  schedule: plateau

# Eight words is the mean headline.
decode: {beams: [1, 50], fixed_length: 8, unknown: forbid, no_repeats: true, merge: true}

score: {protocol: gigaword}

systems:
  prefix: {model: prefix}
  ir: {model: retrieval}
  kneser-ney: {model: ngram}
  no-encoder: {model: rush, encoder: none}
  bag: {model: rush, encoder: bag}
  conv: {model: rush, encoder: conv}
  abs: {model: rush}
  abs-plus: {model: extractive, base: abs}
  abs-plus-extractive: {model: extractive, base: abs, decode: {source_words_only: true}}

papers: [rush2015]
claims:
  - {better: abs, than: prefix, says: ABS beats the source's first 75 characters}
  - {better: abs, than: ir, says: ABS beats retrieval}
  - {better: abs, than: bag, says: Attention beats a bag of words}
  - {better: abs-plus, than: abs, says: Extractive features help}
  - {better: abs-plus, than: abs-plus, than_beam: 1, metric: rouge2, says: A beam helps ABS+}

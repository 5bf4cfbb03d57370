description: Rush 2015's systems at the paper's size, on Gigaword and DUC. Needs a GPU and the files.
needs_gpu: true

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
  compress-like: {model: compress}
  wl-like: {model: rewrite}
  topiary-like: {model: topiary}
  moses-plus-like: {model: phrases, deletions: true, options: 10, beam: 10, list_size: 100, rounds: 5}
  kneser-ney: {model: ngram}
  no-encoder: {model: rush, encoder: none, renormalise: authors}
  bag: {model: rush, encoder: bag, renormalise: authors}
  conv: {model: rush, encoder: conv, renormalise: authors}
  abs: {model: rush, renormalise: authors}
  abs-plus: {model: extractive, base: abs}
  abs-plus-extractive: {model: extractive, base: abs, decode: {source_words_only: true}}

papers: [rush2015]
claims:
  - {better: abs, than: prefix, says: ABS beats the source's first 75 characters}
  - {better: abs, than: ir, says: ABS beats retrieval}
  - {better: abs-plus, than: moses-plus-like, says: ABS+ beats the phrase-based system}
  - {better: abs, than: bag, says: Attention beats a bag of words}
  - {better: abs-plus, than: abs, says: Extractive features help}
  - {better: abs-plus, than: abs-plus, than_beam: 1, metric: rouge2, says: A beam helps ABS+}

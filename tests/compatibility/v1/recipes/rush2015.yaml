format: 1
description: Rush 2015's systems at the paper's size, on Gigaword and DUC. Needs a
  GPU and the files.
data:
  max_length: 100
  vocab:
    size: 200000
    min_count: 5
  corpus: gigaword
  languages:
  - en
  - en
  tokenizer: treebank
  pieces: 8000
  lowercase: true
  mask_digits: true
  deduplicate: false
  hold_out:
    valid: 0.05
    test: 0.05
  decoded_valid: 2000
  test:
    giga:
      decode: {}
    duc2004:
      protocol: duc
      decode:
        fixed_length: 13
  tune:
    protocol: duc
    decode:
      fixed_length: 13
train:
  epochs: 15.0
  seed: 1
  batch_size: 64
  bucket_batches: 100
  devices: 1
  cuda_graphs: false
  shuffle: each_epoch
  optimizer: sgd
  rate: 0.05
  momentum: 0.0
  loss_per: sentence
  label_smoothing: 0.0
  precision: auto
  schedule: plateau
  warmup_steps: 0
  decay: 0.5
  decay_after: 0.0
  decay_every: 1.0
  select_by: perplexity
  select_among: 1
decode:
  length_penalty: 0.0
  max_length_ratio: 2.0
  max_length_extra: 10
  shrink_beam: false
  fixed_length: 8
  merge: true
  unknown: forbid
  source_words_only: false
  no_repeats: true
  cuda_graphs: false
  beams:
  - 1
  - 50
  keep_attention: 100
  oracle: 0
score:
  protocol: gigaword
  no_unk: false
systems:
  prefix:
    model: prefix
    characters: 75
  ir:
    model: retrieval
    k1: 1.2
    b: 0.75
  compress-like:
    metric: null
    beam: 50
    list_size: null
    rounds: 1
    restarts: 20
    seed: 1
    pairs: 100000
    model: compress
  wl-like:
    metric: null
    beam: 50
    list_size: null
    rounds: 1
    restarts: 20
    seed: 1
    pairs: 100000
    model: rewrite
  topiary-like:
    model: topiary
    pairs: 100000
    topics: 2
  moses-plus-like:
    metric: null
    beam: 10
    list_size: 100
    rounds: 5
    restarts: 20
    seed: 1
    pairs: 100000
    model: phrases
    longest: 4
    options: 10
    order: 5
    deletions: true
  kneser-ney:
    model: ngram
    order: 5
  no-encoder:
    model: rush
    encoder: none
    embedding: 200
    hidden: 400
    context: 5
    layers: 3
    half_width: 2
    max_norm: 1.0
    dropout: 0.0
  bag:
    model: rush
    encoder: bag
    embedding: 200
    hidden: 400
    context: 5
    layers: 3
    half_width: 2
    max_norm: 1.0
    dropout: 0.0
  conv:
    model: rush
    encoder: conv
    embedding: 200
    hidden: 400
    context: 5
    layers: 3
    half_width: 2
    max_norm: 1.0
    dropout: 0.0
  abs:
    model: rush
    encoder: attention
    embedding: 200
    hidden: 400
    context: 5
    layers: 3
    half_width: 2
    max_norm: 1.0
    dropout: 0.0
  abs-plus:
    metric: null
    beam: 50
    list_size: null
    rounds: 10
    restarts: 20
    seed: 1
    model: extractive
    base: abs
  abs-plus-extractive:
    metric: null
    beam: 50
    list_size: null
    rounds: 10
    restarts: 20
    seed: 1
    model: extractive
    base: abs
    decode:
      source_words_only: true
claims:
- better: abs
  than: prefix
  says: ABS beats the source's first 75 characters
- better: abs
  than: ir
  says: ABS beats retrieval
- better: abs-plus
  than: moses-plus-like
  says: ABS+ beats the phrase-based system
- better: abs
  than: bag
  says: Attention beats a bag of words
- better: abs-plus
  than: abs
  says: Extractive features help
- better: abs-plus
  than: abs-plus
  metric: rouge2
  than_beam: 1
  says: A beam helps ABS+
papers:
- rush2015

format: 1
description: Rush's and Chopra's systems on 40,000 Gigaword pairs, small enough for
  two cores.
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
  train:
    limit: 40000
  valid:
    limit: 1000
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
  epochs: 5.0
  seed: 1
  batch_size: 64
  bucket_batches: 100
  devices: 1
  cuda_graphs: false
  shuffle: each_epoch
  optimizer: adam
  rate: 0.003
  momentum: 0.0
  clip_norm: 1.0
  loss_per: token
  label_smoothing: 0.0
  precision: auto
  schedule: linear
  warmup_steps: 100
  decay: 0.5
  decay_after: 2.0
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
  - 10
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
    rounds: 3
    restarts: 2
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
    embedding: 48
    hidden: 96
    context: 5
    layers: 3
    half_width: 2
    max_norm: 1.0
    dropout: 0.25
  bag:
    model: rush
    encoder: bag
    embedding: 48
    hidden: 96
    context: 5
    layers: 3
    half_width: 2
    max_norm: 1.0
    dropout: 0.25
  conv:
    model: rush
    encoder: conv
    embedding: 48
    hidden: 96
    context: 5
    layers: 3
    half_width: 2
    max_norm: 1.0
    dropout: 0.25
  abs:
    model: rush
    encoder: attention
    embedding: 48
    hidden: 96
    context: 5
    layers: 3
    half_width: 2
    max_norm: 1.0
    dropout: 0.25
  abs-plus:
    metric: null
    beam: 20
    list_size: null
    rounds: 5
    restarts: 10
    seed: 1
    model: extractive
    base: abs
  ras-elman:
    model: chopra
    cell: elman
    hidden: 96
    half_width: 2
    positions: 100
    init_range: 0.3
    dropout: 0.25
    train:
      rate: 0.008
  ras-lstm:
    model: chopra
    cell: lstm
    hidden: 96
    half_width: 2
    positions: 100
    init_range: 0.3
    dropout: 0.25
    train:
      rate: 0.005
  ras-elman-plus:
    metric: null
    beam: 20
    list_size: null
    rounds: 5
    restarts: 10
    seed: 1
    model: extractive
    base: ras-elman
  luong:
    model: luong
    embedding: 96
    hidden: 96
    layers: 1
    attention: general
    bidirectional: false
    dropout: 0.25
    tie_output: false
    train:
      rate: 0.005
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
- better: ras-elman
  than: ras-lstm
  says: The Elman decoder beats the LSTM
- better: ras-elman
  than: ras-elman
  metric: rouge2
  than_beam: 1
  says: A beam helps RAS
- better: ras-elman
  than: abs
  says: A recurrent decoder beats ABS
papers:
- rush2015
- chopra2016

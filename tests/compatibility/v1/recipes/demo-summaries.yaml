format: 1
description: ABS and two baselines on synthetic news, which s2s generates.
data:
  max_length: 100
  cut_source: 100
  vocab:
    size: 30000
    target_size: 5000
    min_count: 3
  corpus: synthetic-summaries
  languages:
  - en
  - en
  tokenizer: moses
  pieces: 8000
  lowercase: true
  mask_digits: true
  deduplicate: false
  hold_out:
    valid: 0.05
    test: 0.05
  test:
    synthetic:
      decode: {}
train:
  epochs: 3.0
  seed: 1
  batch_size: 32
  bucket_batches: 100
  devices: 1
  cuda_graphs: false
  shuffle: each_epoch
  optimizer: adam
  rate: 0.02
  momentum: 0.0
  clip_norm: 1.0
  loss_per: token
  label_smoothing: 0.0
  precision: auto
  schedule: linear
  warmup_steps: 20
  decay: 0.5
  decay_after: 1.0
  decay_every: 1.0
  select_by: perplexity
  select_among: 1
  patience: 2
decode:
  length_penalty: 1.0
  max_length_ratio: 0.0
  max_length_extra: 30
  shrink_beam: true
  merge: false
  unknown: forbid
  source_words_only: false
  no_repeats: false
  cuda_graphs: false
  beams:
  - 1
  - 5
  keep_attention: 100
  oracle: 0
score:
  protocol: gigaword
  no_unk: false
systems:
  abs:
    model: rush
    encoder: attention
    embedding: 16
    hidden: 32
    context: 5
    layers: 3
    half_width: 2
    max_norm: 1.0
    dropout: 0.0
  ir:
    model: retrieval
    k1: 1.2
    b: 0.75
  prefix:
    model: prefix
    characters: 75

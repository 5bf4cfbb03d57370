format: 1
description: Both models on a synthetic toy grammar, which s2s generates.
data:
  max_length: 80
  vocab:
    size: 30000
    min_count: 2
  corpus: synthetic
  languages:
  - en
  - fr
  tokenizer: moses
  pieces: 8000
  lowercase: false
  mask_digits: false
  deduplicate: true
  hold_out:
    valid: 0.05
    test: 0.05
  test:
    synthetic:
      decode: {}
train:
  epochs: 2.0
  seed: 1
  batch_size: 32
  bucket_batches: 100
  devices: 1
  cuda_graphs: false
  shuffle: each_epoch
  optimizer: adam
  rate: 0.01
  momentum: 0.0
  clip_norm: 1.0
  loss_per: token
  label_smoothing: 0.1
  precision: auto
  schedule: linear
  warmup_steps: 30
  decay: 0.5
  decay_after: 1.0
  decay_every: 1.0
  select_by: perplexity
  select_among: 1
  patience: 3
decode:
  length_penalty: 1.0
  max_length_ratio: 2.0
  max_length_extra: 10
  shrink_beam: false
  merge: false
  unknown: replace
  source_words_only: false
  no_repeats: false
  cuda_graphs: false
  beams:
  - 1
  - 5
  keep_attention: 100
  oracle: 0
score:
  protocol: sacrebleu
  also:
  - multi-bleu
  no_unk: false
  by_length: 10
systems:
  luong:
    model: luong
    embedding: 64
    hidden: 64
    layers: 1
    attention: concat
    bidirectional: true
    dropout: 0.0
    tie_output: true
  rnnsearch:
    model: bahdanau
    attention: true
    encoder_cell: paper
    embedding: 48
    hidden: 48
    alignment: 48
    maxout: 48
    step_order: paper
    init: glorot
    dropout: 0.0
    tie_output: false

format: 1
description: The base for your own texts and headlines. Extend it, and give `data`.
data:
  max_length: 100
  cut_source: 100
  vocab:
    size: 30000
    target_size: 5000
    min_count: 3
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
  test: {}
train:
  epochs: 10.0
  seed: 1
  batch_size: 32
  bucket_batches: 100
  devices: 1
  cuda_graphs: false
  shuffle: each_epoch
  optimizer: adam
  rate: 0.002
  momentum: 0.0
  clip_norm: 1.0
  loss_per: token
  label_smoothing: 0.0
  precision: auto
  schedule: plateau
  warmup_steps: 100
  decay: 0.5
  decay_after: 0.0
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
  - 10
  keep_attention: 100
  oracle: 0
score:
  protocol: gigaword
  no_unk: false
systems:
  pointer:
    model: zhao
    attention: true
    answer_tags: false
    copy: maxout
    self_attention: false
    embedding: 128
    tag_embedding: 3
    hidden: 256
    layers: 1
    dropout: 0.3
    outer_dropout: 0.3

format: 1
description: Zhao's full model on synthetic stories, which s2s generates.
data:
  max_length: 100
  passage: paragraph
  vocab:
    size: 45000
    target_size: 16
    min_count: 20
  corpus: synthetic-questions
  languages:
  - en
  - en
  tokenizer: spacy
  pieces: 8000
  lowercase: true
  mask_digits: false
  deduplicate: false
  hold_out:
    valid: 0.05
    test: 0.05
  test:
    synthetic:
      decode: {}
train:
  epochs: 5.0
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
  label_smoothing: 0.0
  precision: auto
  schedule: linear
  warmup_steps: 20
  decay: 0.5
  decay_after: 2.0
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
  protocol: questions
  no_unk: false
systems:
  zhao:
    model: zhao
    attention: true
    answer_tags: true
    copy: maxout
    self_attention: true
    embedding: 24
    tag_embedding: 12
    hidden: 48
    layers: 1
    dropout: 0.3
    outer_dropout: 0.0

format: 1
description: Chopra 2016's systems at the paper's size, on Gigaword and DUC. Needs
  a GPU and the files.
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
  batch_size: 32
  bucket_batches: 100
  devices: 1
  cuda_graphs: false
  shuffle: each_epoch
  optimizer: sgd
  rate: 0.1
  momentum: 0.0
  clip_norm: 10.0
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
  patience: 3
decode:
  length_penalty: 0.0
  max_length_ratio: 0.0
  max_length_extra: 30
  shrink_beam: false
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
  ras-elman:
    model: chopra
    cell: elman
    hidden: 512
    half_width: 2
    positions: 100
    init_range: 0.1
    dropout: 0.0
    train:
      rate: 0.5
  ras-lstm:
    model: chopra
    cell: lstm
    hidden: 512
    half_width: 2
    positions: 100
    init_range: 0.1
    dropout: 0.0
  luong:
    model: luong
    embedding: 500
    hidden: 500
    layers: 2
    attention: general
    bidirectional: false
    dropout: 0.0
    tie_output: false
    train:
      rate: 1.0
      clip_norm: 5.0
  ras-elman-plus:
    metric: null
    beam: 50
    list_size: null
    rounds: 10
    restarts: 20
    seed: 1
    model: extractive
    base: ras-elman
    decode:
      fixed_length: 8
      no_repeats: true
claims:
- better: ras-elman
  than: ras-lstm
  says: The Elman decoder beats the LSTM
- better: ras-elman
  than: ras-elman
  metric: rouge2
  than_beam: 1
  says: A beam helps RAS
papers:
- chopra2016

format: 1
description: Bahdanau 2015's five systems at the paper's size, on WMT-14. Needs a
  GPU.
data:
  max_length: 100
  vocab:
    size: 30000
    min_count: 1
  corpus: wmt14
  languages:
  - en
  - fr
  tokenizer: moses
  pieces: 8000
  lowercase: false
  mask_digits: false
  max_ratio: 9.0
  deduplicate: true
  select:
    keep: 12000000.0
    order: 4
  hold_out:
    valid: 0.05
    test: 0.05
  test:
    newstest2014:
      decode: {}
train:
  epochs: 5.0
  seed: 1
  batch_size: 80
  bucket_batches: 20
  devices: 1
  cuda_graphs: false
  shuffle: once
  optimizer: adadelta
  momentum: 0.0
  clip_norm: 1.0
  loss_per: sentence
  label_smoothing: 0.0
  precision: auto
  schedule: constant
  warmup_steps: 0
  decay: 0.5
  decay_after: 0.0
  decay_every: 1.0
  validate_every: 10000
  select_by: perplexity
  select_among: 1
decode:
  length_penalty: 1.0
  max_length_ratio: 3.0
  max_length_extra: 10
  shrink_beam: true
  merge: false
  unknown: keep
  source_words_only: false
  no_repeats: false
  cuda_graphs: false
  beams:
  - 1
  - 12
  keep_attention: 100
  oracle: 0
score:
  protocol: multi-bleu
  also:
  - sacrebleu
  no_unk: true
  by_length: 10
systems:
  rnnencdec-30:
    model: bahdanau
    attention: false
    encoder_cell: paper
    embedding: 620
    hidden: 1000
    alignment: 1000
    maxout: 500
    step_order: paper
    init: paper
    dropout: 0.0
    tie_output: false
    data:
      max_length: 30
    train:
      steps: 846000
  rnnsearch-30:
    model: bahdanau
    attention: true
    encoder_cell: paper
    embedding: 620
    hidden: 1000
    alignment: 1000
    maxout: 500
    step_order: paper
    init: paper
    dropout: 0.0
    tie_output: false
    data:
      max_length: 30
    train:
      steps: 471000
  rnnencdec-50:
    model: bahdanau
    attention: false
    encoder_cell: paper
    embedding: 620
    hidden: 1000
    alignment: 1000
    maxout: 500
    step_order: paper
    init: paper
    dropout: 0.0
    tie_output: false
    data:
      max_length: 50
    train:
      steps: 600000
  rnnsearch-50:
    model: bahdanau
    attention: true
    encoder_cell: paper
    embedding: 620
    hidden: 1000
    alignment: 1000
    maxout: 500
    step_order: paper
    init: paper
    dropout: 0.0
    tie_output: false
    data:
      max_length: 50
    train:
      steps: 288000
  rnnsearch-50-long:
    model: bahdanau
    attention: true
    encoder_cell: paper
    embedding: 620
    hidden: 1000
    alignment: 1000
    maxout: 500
    step_order: paper
    init: paper
    dropout: 0.0
    tie_output: false
    data:
      max_length: 50
    train:
      steps: 667000
claims:
- better: rnnsearch-50
  than: rnnencdec-50
  says: Attention helps
- better: rnnsearch-30
  than: rnnencdec-50
  says: Attention outweighs longer training sentences
- better: rnnsearch-50
  than: rnnsearch-30
  says: Longer training sentences help
papers:
- bahdanau2015

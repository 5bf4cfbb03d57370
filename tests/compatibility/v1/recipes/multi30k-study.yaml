format: 1
description: Sutskever's and Bahdanau's comparisons on Multi30k, for two cores. Needs
  data.root.
data:
  max_length: 80
  vocab:
    size: 30000
    min_count: 2
  corpus: multi30k
  languages:
  - en
  - fr
  tokenizer: moses
  pieces: 8000
  lowercase: false
  mask_digits: false
  deduplicate: false
  hold_out:
    valid: 0.05
    test: 0.05
  test:
    test2016:
      decode: {}
train:
  epochs: 8.0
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
  sampled_words: 1000
  precision: mixed
  schedule: linear
  warmup_steps: 100
  decay: 0.5
  decay_after: 3.0
  decay_every: 1.0
  select_by: perplexity
  select_among: 1
decode:
  length_penalty: 1.0
  max_length_ratio: 2.0
  max_length_extra: 10
  shrink_beam: false
  merge: false
  unknown: keep
  source_words_only: false
  no_repeats: false
  cuda_graphs: false
  beams:
  - 1
  - 2
  - 12
  keep_attention: 100
  oracle: 0
score:
  protocol: multi-bleu
  also:
  - sacrebleu
  no_unk: true
  by_length: 5
systems:
  rnnsearch:
    model: bahdanau
    attention: true
    encoder_cell: paper
    embedding: 192
    hidden: 192
    alignment: 192
    maxout: 192
    step_order: paper
    init: glorot
    dropout: 0.2
    tie_output: true
  forward:
    model: sutskever
    reverse_source: false
    embedding: 192
    hidden: 192
    layers: 2
    init_range: 0.15
    dropout: 0.2
    tie_output: true
    train:
      rate: 0.005
  reversed:
    model: sutskever
    reverse_source: true
    embedding: 192
    hidden: 192
    layers: 2
    init_range: 0.15
    dropout: 0.2
    tie_output: true
    train:
      rate: 0.005
  reversed-seed2:
    model: sutskever
    reverse_source: true
    embedding: 192
    hidden: 192
    layers: 2
    init_range: 0.15
    dropout: 0.2
    tie_output: true
    train:
      rate: 0.005
      seed: 2
  ensemble:
    model: ensemble
    members:
    - reversed
    - reversed-seed2
  rnnencdec:
    model: bahdanau
    attention: false
    encoder_cell: paper
    embedding: 192
    hidden: 192
    alignment: 1000
    maxout: 192
    step_order: paper
    init: glorot
    dropout: 0.2
    tie_output: true
claims:
- better: reversed
  than: forward
  says: Reversing the source helps
- better: ensemble
  than: reversed
  says: An ensemble beats one of its members
- better: ensemble
  than: ensemble
  beam: 2
  than_beam: 1
  says: A beam of 2 beats greedy
- better: rnnsearch
  than: rnnencdec
  says: Attention helps
papers:
- sutskever2014
- bahdanau2015

format: 1
description: Sutskever 2014's LSTMs and ensembles at the paper's size, on WMT-14.
  Needs a GPU.
data:
  max_length: 100
  vocab:
    size: 160000
    target_size: 80000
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
  epochs: 7.5
  seed: 1
  batch_size: 128
  bucket_batches: 100
  devices: 1
  cuda_graphs: false
  shuffle: each_epoch
  optimizer: sgd
  rate: 0.7
  momentum: 0.0
  clip_norm: 5.0
  loss_per: sentence
  label_smoothing: 0.0
  precision: auto
  schedule: step
  warmup_steps: 0
  decay: 0.5
  decay_after: 5.0
  decay_every: 0.5
  validate_every: 10000
  select_by: perplexity
  select_among: 1
decode:
  length_penalty: 0.0
  max_length_ratio: 3.0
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
  by_length: 10
systems:
  forward:
    model: sutskever
    reverse_source: false
    embedding: 1000
    hidden: 1000
    layers: 4
    init_range: 0.08
    dropout: 0.0
    tie_output: false
  reversed:
    model: sutskever
    reverse_source: true
    embedding: 1000
    hidden: 1000
    layers: 4
    init_range: 0.08
    dropout: 0.0
    tie_output: false
  reversed-seed2:
    model: sutskever
    reverse_source: true
    embedding: 1000
    hidden: 1000
    layers: 4
    init_range: 0.08
    dropout: 0.0
    tie_output: false
    train:
      seed: 2
  reversed-seed3:
    model: sutskever
    reverse_source: true
    embedding: 1000
    hidden: 1000
    layers: 4
    init_range: 0.08
    dropout: 0.0
    tie_output: false
    train:
      seed: 3
  reversed-seed4:
    model: sutskever
    reverse_source: true
    embedding: 1000
    hidden: 1000
    layers: 4
    init_range: 0.08
    dropout: 0.0
    tie_output: false
    train:
      seed: 4
  reversed-seed5:
    model: sutskever
    reverse_source: true
    embedding: 1000
    hidden: 1000
    layers: 4
    init_range: 0.08
    dropout: 0.0
    tie_output: false
    train:
      seed: 5
  ensemble-2:
    model: ensemble
    members:
    - reversed
    - reversed-seed2
  ensemble-5:
    model: ensemble
    members:
    - reversed
    - reversed-seed2
    - reversed-seed3
    - reversed-seed4
    - reversed-seed5
claims:
- better: reversed
  than: forward
  says: Reversing the source helps
- better: ensemble-5
  than: reversed
  says: An ensemble beats one of its members
- better: ensemble-5
  than: ensemble-5
  beam: 2
  than_beam: 1
  says: A beam of 2 beats greedy
papers:
- sutskever2014

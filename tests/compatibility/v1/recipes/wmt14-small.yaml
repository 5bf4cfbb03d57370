format: 1
description: RNNsearch on the first 200,000 pairs of Europarl, scored on newstest2014,
  for two cores.
data:
  max_length: 50
  vocab:
    size: 15000
    target_size: 12000
    min_count: 2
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
  train:
    part: europarl
    limit: 200000
  hold_out:
    valid: 0.05
    test: 0.05
  decoded_valid: 1000
  test:
    newstest2014:
      decode: {}
train:
  epochs: 2.5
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
  sampled_words: 2000
  precision: mixed
  schedule: linear
  warmup_steps: 100
  decay: 0.5
  decay_after: 1.0
  decay_every: 1.0
  select_by: perplexity
  select_among: 1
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
  protocol: multi-bleu
  also:
  - sacrebleu
  no_unk: true
  by_length: 10
systems:
  copy:
    model: copy
  rnnsearch:
    model: bahdanau
    attention: true
    encoder_cell: paper
    embedding: 256
    hidden: 256
    alignment: 256
    maxout: 256
    step_order: groundhog
    init: glorot
    dropout: 0.1
    tie_output: true
claims:
- better: rnnsearch
  than: copy
  says: The model beats a copy of the source
papers:
- bahdanau2015

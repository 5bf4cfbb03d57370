format: 1
description: A phrase-based system on Multi30k, with Cho's and Sutskever's experiments
  on it.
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
  - 12
  keep_attention: 100
  oracle: 0
score:
  protocol: multi-bleu
  also:
  - sacrebleu
  no_unk: false
  by_length: 5
systems:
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
  moses-like:
    metric: null
    beam: 12
    list_size: 100
    rounds: 4
    restarts: 2
    seed: 1
    pairs: 100000
    model: phrases
    longest: 6
    options: 20
    order: 5
    deletions: false
    decode:
      oracle: 100
  phrase-network:
    model: cho
    encoder: true
    encoder_cell: paper
    embedding: 100
    hidden: 128
    maxout: 128
    init: glorot
    dropout: 0.0
    data:
      phrases_of: moses-like
    train:
      epochs: 1.0
      batch_size: 256
      decay_after: 0.3
    decode:
      beams:
      - 1
  rnn-lm:
    model: cho
    encoder: false
    encoder_cell: paper
    embedding: 100
    hidden: 192
    maxout: 192
    init: glorot
    dropout: 0.1
    train:
      epochs: 4.0
      decay_after: 1.0
    decode:
      beams:
      - 1
  plus-rnn:
    metric: null
    beam: 12
    list_size: 100
    rounds: 4
    restarts: 2
    seed: 1
    model: scored-phrases
    base: moses-like
    by: phrase-network
    word_penalty: false
    decode:
      beams:
      - 12
      oracle: 0
  plus-rnn-wp:
    metric: null
    beam: 12
    list_size: 100
    rounds: 4
    restarts: 2
    seed: 1
    model: scored-phrases
    base: moses-like
    by: phrase-network
    word_penalty: true
    decode:
      beams:
      - 12
      oracle: 0
  plus-rnn-lm:
    metric: null
    beam: 12
    list_size: 100
    rounds: 1
    restarts: 20
    seed: 1
    model: rescored
    base: plus-rnn
    by: rnn-lm
    size: 100
    tuned: true
    decode:
      beams:
      - 12
      oracle: 0
  rescored:
    metric: null
    beam: 12
    list_size: 100
    rounds: 1
    restarts: 20
    seed: 1
    model: rescored
    base: moses-like
    by: reversed
    size: 100
    tuned: false
    decode:
      beams:
      - 12
      oracle: 0
claims:
- better: plus-rnn
  than: moses-like
  says: The Encoder-Decoder's score helps the phrase table
- better: plus-rnn-lm
  than: plus-rnn
  says: A neural language model adds to it
- better: plus-rnn-wp
  than: plus-rnn
  says: A penalty for the network's unknown words helps
- better: rescored
  than: moses-like
  says: Rescoring by the LSTM helps
papers:
- cho2014
- sutskever2014

description: RNNsearch on the first 200,000 pairs of Europarl, scored on newstest2014, for two cores.
extends: translation

data:
  corpus: wmt14
  tokenizer: moses
  train: {part: europarl, limit: 200000}
  decoded_valid: 1000
  max_length: 50
  max_ratio: 9
  vocab: {size: 15000, target_size: 12000}

train:
  epochs: 2.5
  unigram_bias: false
  rate: 0.003
  schedule: linear
  decay_after: 1
  patience: null
  label_smoothing: 0
  sampled_words: 2000
  precision: mixed

decode: {keep_verbatim: false, split_sentences: false, recase: false}

score: {protocol: multi-bleu, also: [sacrebleu], no_unk: true}

systems:
  copy: {model: copy}
  rnnsearch:
    model: bahdanau
    embedding: 256
    hidden: 256
    alignment: 256
    maxout: 256
    step_order: groundhog
    init: glorot
    dropout: 0.1
    tie_output: true

papers: [bahdanau2015]
claims:
  - {better: rnnsearch, than: copy, says: The model beats a copy of the source}

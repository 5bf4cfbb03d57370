description: Sutskever's and Bahdanau's comparisons on Multi30k, for two cores. Needs data.root.
extends: multi30k-small

train: {sampled_words: 1000, label_smoothing: 0, precision: mixed}

# Only RNNsearch could replace an unknown word, so no system does.
decode: {beams: [1, 2, 12], unknown: keep}

score: {protocol: multi-bleu, also: [sacrebleu], no_unk: true, by_length: 5}

systems:
  forward: &lstm
    model: sutskever
    reverse_source: false
    embedding: 192
    hidden: 192
    layers: 2
    init_range: 0.15
    dropout: 0.2
    tie_output: true
    train: {rate: 0.005}
  reversed: {<<: *lstm, reverse_source: true}
  reversed-seed2: {<<: *lstm, reverse_source: true, train: {rate: 0.005, seed: 2}}
  ensemble: {model: ensemble, members: [reversed, reversed-seed2]}
  rnnencdec:
    model: bahdanau
    attention: false
    embedding: 192
    hidden: 192
    maxout: 192
    init: glorot
    dropout: 0.2
    tie_output: true
  rnnsearch: {}

papers: [sutskever2014, bahdanau2015]
claims:
  - {better: reversed, than: forward, says: Reversing the source helps}
  - {better: ensemble, than: reversed, says: An ensemble beats one of its members}
  - {better: ensemble, than: ensemble, beam: 2, than_beam: 1, says: A beam of 2 beats greedy}
  - {better: rnnsearch, than: rnnencdec, says: Attention helps}

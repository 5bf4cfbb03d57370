description: Six of Zhao's systems and T5 on SQuAD's split1, for two cores.
extends: questions

data:
  corpus: squad-split1
  tokenizer: spacy
  lowercase: true
  max_length: 120
  decoded_valid: 2000
  vocab: {vectors: glove.6B.50d}

train:
  epochs: 3
  unigram_bias: false
  rate: 0.002
  schedule: linear
  decay_after: 1
  patience: null
  precision: mixed

decode: {max_length_extra: 30}

score: {also: []}

systems:
  sentence-s2s-a-at-mp-gsa: &small
    model: zhao
    hidden: 256
    layers: 1
    outer_dropout: 0.15
  sentence-s2s-a-at: {<<: *small, self_attention: false, copy: none}
  sentence-s2s-a: {<<: *small, self_attention: false, copy: none, answer_tags: false}
  paragraph-s2s-a-at-mp-gsa: {<<: *small, data: {passage: paragraph}}
  paragraph-s2s-a-at-mp: {<<: *small, data: {passage: paragraph}, self_attention: false}
  paragraph-s2s-a-at-cp: {<<: *small, data: {passage: paragraph}, self_attention: false, copy: sum}
  t5:
    model: pretrained
    name: google-t5/t5-small
    revision: df1b051c49625cf57a3d0d8d3863ed4d13564fe4
    data: {train: {limit: 30000}}
    train: {epochs: 1}
    decode: {beams: [1, 4]}

papers: [zhao2018-split1]
claims:
  - {better: sentence-s2s-a-at, than: sentence-s2s-a, says: Answer tags help}
  - says: The maxout pointer beats plain copy
    better: paragraph-s2s-a-at-mp
    than: paragraph-s2s-a-at-cp
  - says: The maxout pointer repeats less than plain copy
    better: paragraph-s2s-a-at-mp
    than: paragraph-s2s-a-at-cp
    metric: repeats
  - says: Gated self-attention helps
    better: paragraph-s2s-a-at-mp-gsa
    than: paragraph-s2s-a-at-mp
  - says: Paragraphs beat sentences
    better: paragraph-s2s-a-at-mp-gsa
    than: sentence-s2s-a-at-mp-gsa
  - says: A beam helps
    better: paragraph-s2s-a-at-mp-gsa
    than: paragraph-s2s-a-at-mp-gsa
    than_beam: 1

description: Zhao 2018's twelve systems at the paper's size, on SQuAD's split1. Needs a GPU.
needs_gpu: true

data:
  corpus: squad-split1
  tokenizer: spacy
  lowercase: true
  passage: paragraph
  max_length: 400
  vocab: {size: 45000, vectors: glove.840B.300d}

train:
  epochs: 20
  batch_size: 64
  optimizer: sgd
  rate: 0.1
  momentum: 0.8
  clip_norm: 5
  loss_per: sentence
  schedule: step
  decay_after: 8
  decay_every: 2
  select_among: 4

decode:
  beams: [1, 10]
  shrink_beam: true
  length_penalty: 1
  max_length_ratio: 0
  max_length_extra: 30
  unknown: forbid

score: {protocol: questions}

systems:
  paragraph-s2s: &s2s
    {model: zhao, attention: false, answer_tags: false, copy: none, self_attention: false}
  paragraph-s2s-a: &a {model: zhao, answer_tags: false, copy: none, self_attention: false}
  paragraph-s2s-a-at: &at {model: zhao, copy: none, self_attention: false}
  paragraph-s2s-a-at-cp: &cp {model: zhao, copy: sum, self_attention: false}
  paragraph-s2s-a-at-mp: &mp {model: zhao, self_attention: false}
  paragraph-s2s-a-at-mp-gsa: &gsa {model: zhao}
  sentence-s2s: {<<: *s2s, data: {passage: sentence}}
  sentence-s2s-a: {<<: *a, data: {passage: sentence}}
  sentence-s2s-a-at: {<<: *at, data: {passage: sentence}}
  sentence-s2s-a-at-cp: {<<: *cp, data: {passage: sentence}}
  sentence-s2s-a-at-mp: {<<: *mp, data: {passage: sentence}}
  sentence-s2s-a-at-mp-gsa: {<<: *gsa, data: {passage: sentence}}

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
  - {better: paragraph-s2s-a, than: paragraph-s2s, says: Attention helps}
  - {better: paragraph-s2s-a-at-cp, than: paragraph-s2s-a-at, says: Copying helps}

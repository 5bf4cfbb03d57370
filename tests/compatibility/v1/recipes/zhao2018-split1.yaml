format: 1
description: Zhao 2018's twelve systems at the paper's size, on SQuAD's split1. Needs
  a GPU.
data:
  max_length: 400
  passage: paragraph
  vocab:
    size: 45000
    min_count: 1
    vectors: glove.840B.300d
  corpus: squad-split1
  languages:
  - en
  - en
  tokenizer: spacy
  pieces: 8000
  lowercase: true
  mask_digits: false
  deduplicate: false
  hold_out:
    valid: 0.05
    test: 0.05
  test:
    test:
      decode: {}
train:
  epochs: 20.0
  seed: 1
  batch_size: 64
  bucket_batches: 100
  devices: 1
  cuda_graphs: false
  shuffle: each_epoch
  optimizer: sgd
  rate: 0.1
  momentum: 0.8
  clip_norm: 5.0
  loss_per: token
  label_smoothing: 0.0
  precision: auto
  schedule: step
  warmup_steps: 0
  decay: 0.5
  decay_after: 7.0
  decay_every: 2.0
  select_by: perplexity
  select_among: 4
decode:
  length_penalty: 1.0
  max_length_ratio: 0.0
  max_length_extra: 30
  shrink_beam: true
  merge: false
  unknown: keep
  source_words_only: false
  no_repeats: false
  cuda_graphs: false
  beams:
  - 1
  - 10
  keep_attention: 100
  oracle: 0
score:
  protocol: questions
  no_unk: false
systems:
  paragraph-s2s:
    model: zhao
    attention: false
    answer_tags: false
    copy: none
    self_attention: false
    embedding: 300
    tag_embedding: 3
    hidden: 600
    layers: 2
    dropout: 0.3
    outer_dropout: 0.0
  paragraph-s2s-a:
    model: zhao
    attention: true
    answer_tags: false
    copy: none
    self_attention: false
    embedding: 300
    tag_embedding: 3
    hidden: 600
    layers: 2
    dropout: 0.3
    outer_dropout: 0.0
  paragraph-s2s-a-at:
    model: zhao
    attention: true
    answer_tags: true
    copy: none
    self_attention: false
    embedding: 300
    tag_embedding: 3
    hidden: 600
    layers: 2
    dropout: 0.3
    outer_dropout: 0.0
  paragraph-s2s-a-at-cp:
    model: zhao
    attention: true
    answer_tags: true
    copy: sum
    self_attention: false
    embedding: 300
    tag_embedding: 3
    hidden: 600
    layers: 2
    dropout: 0.3
    outer_dropout: 0.0
  paragraph-s2s-a-at-mp:
    model: zhao
    attention: true
    answer_tags: true
    copy: maxout
    self_attention: false
    embedding: 300
    tag_embedding: 3
    hidden: 600
    layers: 2
    dropout: 0.3
    outer_dropout: 0.0
  paragraph-s2s-a-at-mp-gsa:
    model: zhao
    attention: true
    answer_tags: true
    copy: maxout
    self_attention: true
    embedding: 300
    tag_embedding: 3
    hidden: 600
    layers: 2
    dropout: 0.3
    outer_dropout: 0.0
  sentence-s2s:
    model: zhao
    attention: false
    answer_tags: false
    copy: none
    self_attention: false
    embedding: 300
    tag_embedding: 3
    hidden: 600
    layers: 2
    dropout: 0.3
    outer_dropout: 0.0
    data:
      passage: sentence
  sentence-s2s-a:
    model: zhao
    attention: true
    answer_tags: false
    copy: none
    self_attention: false
    embedding: 300
    tag_embedding: 3
    hidden: 600
    layers: 2
    dropout: 0.3
    outer_dropout: 0.0
    data:
      passage: sentence
  sentence-s2s-a-at:
    model: zhao
    attention: true
    answer_tags: true
    copy: none
    self_attention: false
    embedding: 300
    tag_embedding: 3
    hidden: 600
    layers: 2
    dropout: 0.3
    outer_dropout: 0.0
    data:
      passage: sentence
  sentence-s2s-a-at-cp:
    model: zhao
    attention: true
    answer_tags: true
    copy: sum
    self_attention: false
    embedding: 300
    tag_embedding: 3
    hidden: 600
    layers: 2
    dropout: 0.3
    outer_dropout: 0.0
    data:
      passage: sentence
  sentence-s2s-a-at-mp:
    model: zhao
    attention: true
    answer_tags: true
    copy: maxout
    self_attention: false
    embedding: 300
    tag_embedding: 3
    hidden: 600
    layers: 2
    dropout: 0.3
    outer_dropout: 0.0
    data:
      passage: sentence
  sentence-s2s-a-at-mp-gsa:
    model: zhao
    attention: true
    answer_tags: true
    copy: maxout
    self_attention: true
    embedding: 300
    tag_embedding: 3
    hidden: 600
    layers: 2
    dropout: 0.3
    outer_dropout: 0.0
    data:
      passage: sentence
claims:
- better: sentence-s2s-a-at
  than: sentence-s2s-a
  says: Answer tags help
- better: paragraph-s2s-a-at-mp
  than: paragraph-s2s-a-at-cp
  says: The maxout pointer beats plain copy
- better: paragraph-s2s-a-at-mp
  than: paragraph-s2s-a-at-cp
  metric: repeats
  says: The maxout pointer repeats less than plain copy
- better: paragraph-s2s-a-at-mp-gsa
  than: paragraph-s2s-a-at-mp
  says: Gated self-attention helps
- better: paragraph-s2s-a-at-mp-gsa
  than: sentence-s2s-a-at-mp-gsa
  says: Paragraphs beat sentences
- better: paragraph-s2s-a-at-mp-gsa
  than: paragraph-s2s-a-at-mp-gsa
  than_beam: 1
  says: A beam helps
- better: paragraph-s2s-a
  than: paragraph-s2s
  says: Attention helps
- better: paragraph-s2s-a-at-cp
  than: paragraph-s2s-a-at
  says: Copying helps
papers:
- zhao2018-split1

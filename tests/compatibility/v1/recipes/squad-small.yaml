format: 1
description: Six of Zhao's systems on SQuAD's split1, small enough for two cores.
data:
  max_length: 120
  passage: sentence
  vocab:
    size: 45000
    target_size: 2000
    min_count: 2
    vectors: glove.6B.50d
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
  decoded_valid: 2000
  test:
    test:
      decode: {}
train:
  epochs: 3.0
  seed: 1
  batch_size: 32
  bucket_batches: 100
  devices: 1
  cuda_graphs: false
  shuffle: each_epoch
  optimizer: adam
  rate: 0.002
  momentum: 0.0
  clip_norm: 1.0
  loss_per: token
  label_smoothing: 0.0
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
  max_length_ratio: 0.0
  max_length_extra: 30
  shrink_beam: true
  merge: false
  unknown: forbid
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
  sentence-s2s-a-at-mp-gsa:
    model: zhao
    attention: true
    answer_tags: true
    copy: maxout
    self_attention: true
    embedding: 300
    tag_embedding: 3
    hidden: 256
    layers: 1
    dropout: 0.3
    outer_dropout: 0.15
  sentence-s2s-a-at:
    model: zhao
    attention: true
    answer_tags: true
    copy: none
    self_attention: false
    embedding: 300
    tag_embedding: 3
    hidden: 256
    layers: 1
    dropout: 0.3
    outer_dropout: 0.15
  sentence-s2s-a:
    model: zhao
    attention: true
    answer_tags: false
    copy: none
    self_attention: false
    embedding: 300
    tag_embedding: 3
    hidden: 256
    layers: 1
    dropout: 0.3
    outer_dropout: 0.15
  paragraph-s2s-a-at-mp-gsa:
    model: zhao
    attention: true
    answer_tags: true
    copy: maxout
    self_attention: true
    embedding: 300
    tag_embedding: 3
    hidden: 256
    layers: 1
    dropout: 0.3
    outer_dropout: 0.15
    data:
      passage: paragraph
  paragraph-s2s-a-at-mp:
    model: zhao
    attention: true
    answer_tags: true
    copy: maxout
    self_attention: false
    embedding: 300
    tag_embedding: 3
    hidden: 256
    layers: 1
    dropout: 0.3
    outer_dropout: 0.15
    data:
      passage: paragraph
  paragraph-s2s-a-at-cp:
    model: zhao
    attention: true
    answer_tags: true
    copy: sum
    self_attention: false
    embedding: 300
    tag_embedding: 3
    hidden: 256
    layers: 1
    dropout: 0.3
    outer_dropout: 0.15
    data:
      passage: paragraph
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
papers:
- zhao2018-split1

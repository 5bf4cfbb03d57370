description: The race for time to quality. OpenNMT-py gets these tokens and vocabularies too.

data:
  corpus: multi30k
  tokenizer: moses
  vocab: {size: 30000, min_count: 2}

train:
  epochs: 6
  unigram_bias: true
  optimizer: adamw
  rate: 0.005
  beta2: 0.98
  weight_decay: 0.1
  warmup_steps: 100
  schedule: linear
  decay_after: 2
  clip_norm: 1
  label_smoothing: 0.25
  sampled_words: 500
  validate_every: 100000   # so only at the end; OpenNMT-py does not validate at all

systems:
  racer: {model: multihop, dropout: 0.15}

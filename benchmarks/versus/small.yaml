description: The small model that s2s and OpenNMT-py can both build, trained until it converges.

data:
  corpus: multi30k
  tokenizer: moses
  lowercase: true
  vocab: {size: 9996}

# This is to be done soon. Each timed training is set to what both sides have.
train:
  epochs: 6
  rate: 0.004
  unigram_bias: true
  sampled_words: 1000
  clip_norm: 5
  loss_per: sentence
  schedule: linear
  decay_after: 2
  precision: mixed

# The length penalty and the limit are OpenNMT-py's defaults.
decode: {beams: 1, length_penalty: 1, max_length_ratio: 1.25, max_length_extra: 5}

systems:
  small:
    {model: luong, embedding: 256, hidden: 256, layers: 1, bidirectional: true, dropout: 0.2}

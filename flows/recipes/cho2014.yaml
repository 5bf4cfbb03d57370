description: Cho 2014's networks at the paper's size, on WMT-14's sentence pairs. Needs a GPU.
needs_gpu: true

data:
  corpus: wmt14
  tokenizer: moses
  max_ratio: 9
  deduplicate: true
  select: {keep: 12000000}
  vocab: {size: 15000}

train:
  epochs: 5
  batch_size: 64
  optimizer: adadelta
  clip_norm: 1
  loss_per: sentence
  validate_every: 10000

decode: {beams: [1, 12], length_penalty: 1, max_length_ratio: 3, shrink_beam: true}

score: {protocol: multi-bleu, also: [sacrebleu], no_unk: true, by_length: 10}

systems:
  # It never reads the source, and is there for its perplexity.
  rnn-lm: {model: cho, encoder: false, data: {max_length: 30}, decode: {beams: 1}}
  encoder-decoder: {model: cho, data: {max_length: 30}}

papers: [cho2014]

description: Vaswani 2017's base Transformer at the paper's size, on WMT-14. Needs a GPU.
needs_gpu: true

data:
  corpus: wmt14
  tokenizer: sentencepiece
  pieces: 32000
  max_length: 256
  max_ratio: 9
  deduplicate: true

train:
  steps: 100000
  batch_tokens: 25000
  beta2: 0.98
  rate: 0.000699  # the peak of equation 3: (512 × 4000) ^ -0.5
  schedule: inverse_sqrt
  warmup_steps: 4000
  label_smoothing: 0.1
  validate_every: 1500

decode: {beams: [1, 4], length_penalty: 0.6, max_length_ratio: 1, max_length_extra: 50}

score: {protocol: multi-bleu, also: [sacrebleu], by_length: 10}

systems:
  base: {model: transformer}

papers: [vaswani2017]

description: Chopra 2016's systems at the paper's size, on Gigaword and DUC. Needs a GPU and the files.
extends: rush2015
needs_gpu: true

data:
  tune: {decode: {no_repeats: true}}
  test:
    duc2004: {decode: {no_repeats: true}}

# An epoch has 119,000 steps, and the rate can halve only at a validation.
train: {batch_size: 32, rate: 0.1, clip_norm: 10, validate_every: 20000, patience: 12}

decode:
  beams: [1, 10]
  fixed_length: null
  max_length_ratio: 0
  max_length_extra: 30
  no_repeats: false
  merge: false

systems:
  # These two are rush2015's, so a workspace trains them once for both recipes.
  abs:
    train: {batch_size: 64, rate: 0.05, clip_norm: null, validate_every: null, patience: null}
    decode: {beams: [1, 50], fixed_length: 8, no_repeats: true, merge: true}
  abs-plus: {}
  ras-elman: {model: chopra, train: {rate: 0.5}}
  ras-lstm: {model: chopra, cell: lstm}
  luong: {model: luong, train: {rate: 1, clip_norm: 5, warmup_steps: 2000}}
  # Neither paper tried this. Rewards for copying need a fixed length, or outputs only grow.
  ras-elman-plus: {model: extractive, base: ras-elman, decode: {fixed_length: 8, no_repeats: true}}

papers: [chopra2016]
claims:
  - {better: ras-elman, than: abs, says: RAS beats ABS}
  - {better: ras-elman, than: abs-plus, says: RAS beats ABS+}
  - {better: ras-elman, than: ras-lstm, says: The Elman decoder beats the LSTM}
  - {better: ras-elman, than: ras-elman, than_beam: 1, metric: rouge2, says: A beam helps RAS}

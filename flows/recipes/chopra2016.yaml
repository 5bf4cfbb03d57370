description: Chopra 2016's systems at the paper's size, on Gigaword and DUC. Needs a GPU and the files.
extends: rush2015

train: {batch_size: 32, rate: 0.1, clip_norm: 10, patience: 3}

decode:
  beams: [1, 10]
  fixed_length: null
  max_length_ratio: 0
  max_length_extra: 30
  no_repeats: false
  merge: false

systems:
  ras-elman: {model: chopra, train: {rate: 0.5}}
  ras-lstm: {model: chopra, cell: lstm}
  luong: {model: luong, train: {rate: 1, clip_norm: 5}}
  # Neither paper tried this. Rewards for copying need a fixed length, or outputs only grow.
  ras-elman-plus: {model: extractive, base: ras-elman, decode: {fixed_length: 8, no_repeats: true}}

papers: [chopra2016]
claims:
  - {better: ras-elman, than: ras-lstm, says: The Elman decoder beats the LSTM}
  - {better: ras-elman, than: ras-elman, than_beam: 1, metric: rouge2, says: A beam helps RAS}

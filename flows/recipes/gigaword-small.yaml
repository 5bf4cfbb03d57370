description: Rush's and Chopra's systems and BART on 40,000 Gigaword pairs, for two cores.
extends: rush2015

data:
  train: {limit: 40000}
  valid: {limit: 1000}

train:
  epochs: 5
  optimizer: adam
  rate: 0.003
  loss_per: token
  warmup_steps: 100
  schedule: linear
  decay_after: 2
  clip_norm: 1

decode: {beams: [1, 10]}

systems:
  prefix: {}
  ir: {}
  compress-like: {}
  wl-like: {}
  topiary-like: {}
  moses-plus-like: {rounds: 3, restarts: 2}
  kneser-ney: {}
  no-encoder: &rush {embedding: 48, hidden: 96, dropout: 0.25, renormalise: paper}
  bag: *rush
  conv: *rush
  abs: *rush
  abs-plus: &tuning {beam: 20, rounds: 5, restarts: 10}
  ras-elman: &ras {model: chopra, hidden: 96, init_range: 0.3, dropout: 0.25, train: {rate: 0.008}}
  ras-lstm: {<<: *ras, cell: lstm, train: {rate: 0.005}}
  ras-elman-plus: {<<: *tuning, model: extractive, base: ras-elman}
  luong: {model: luong, embedding: 96, hidden: 96, layers: 1, dropout: 0.25, train: {rate: 0.005}}
  bart:
    model: pretrained
    name: facebook/bart-base
    revision: aadd2ab0ae0c8268c7c9693540e9904811f36177
    data: {train: {limit: 18000}}
    train: {epochs: 1, rate: 0.0001, warmup_steps: 100, label_smoothing: 0.1}
    decode: {beams: [1, 4]}

papers: [rush2015, chopra2016]
claims:
  - {better: abs, than: prefix, says: ABS beats the source's first 75 characters}
  - {better: abs, than: ir, says: ABS beats retrieval}
  - {better: abs-plus, than: moses-plus-like, says: ABS+ beats the phrase-based system}
  - {better: abs, than: bag, says: Attention beats a bag of words}
  - {better: abs-plus, than: abs, says: Extractive features help}
  - {better: abs-plus, than: abs-plus, than_beam: 1, metric: rouge2, says: A beam helps ABS+}
  - {better: ras-elman, than: ras-lstm, says: The Elman decoder beats the LSTM}
  - {better: ras-elman, than: ras-elman, than_beam: 1, metric: rouge2, says: A beam helps RAS}
  - {better: ras-elman, than: abs, says: A recurrent decoder beats ABS}

description: Sutskever 2014's LSTMs and ensembles at the paper's size, on WMT-14. Needs a GPU.
extends: cho2014
needs_gpu: true

data: {vocab: {size: 160000, target_size: 80000}}

train:
  epochs: 7.5
  batch_size: 128
  optimizer: sgd
  rate: 0.7
  schedule: step
  decay_after: 5
  decay_every: 0.5
  clip_norm: 5

decode: {beams: [1, 2, 12], length_penalty: 0, shrink_beam: false}

systems:
  forward: {model: sutskever, reverse_source: false}
  reversed: {model: sutskever}
  reversed-seed2: {model: sutskever, train: {seed: 2}}
  reversed-seed3: {model: sutskever, train: {seed: 3}}
  reversed-seed4: {model: sutskever, train: {seed: 4}}
  reversed-seed5: {model: sutskever, train: {seed: 5}}
  ensemble-2: {model: ensemble, members: [reversed, reversed-seed2]}
  ensemble-5:
    model: ensemble
    members: [reversed, reversed-seed2, reversed-seed3, reversed-seed4, reversed-seed5]

papers: [sutskever2014]
claims:
  - {better: reversed, than: forward, says: Reversing the source helps}
  - {better: ensemble-5, than: reversed, says: An ensemble beats one of its members}
  - {better: ensemble-5, than: ensemble-5, beam: 2, than_beam: 1, says: A beam of 2 beats greedy}

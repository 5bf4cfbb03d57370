description: Chopra's SGD beside Adam, on 40,000 Gigaword pairs at a quarter of the width.
extends: chopra2016

data:
  train: {limit: 40000}
  valid: {limit: 1000}

# Six times an epoch, as at full size.
train: {validate_every: 188}

decode: {beams: 10}

systems:
  # The range is doubled, so that a layer starts with the paper's gain.
  own: &small {model: chopra, hidden: 128, init_range: 0.2, train: {rate: 0.5}}
  adam: {<<: *small, train: {optimizer: adam, rate: 0.003}}

claims: []
papers: []

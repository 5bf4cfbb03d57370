description: Rush's SGD beside Adam, on 40,000 Gigaword pairs at a quarter of the width.
extends: rush2015

data:
  train: {limit: 40000}
  valid: {limit: 1000}

decode: {beams: 10}

systems:
  own: &small {model: rush, embedding: 50, hidden: 100, renormalise: authors}
  adam: {<<: *small, train: {optimizer: adam, rate: 0.003}}
  own-tenfold-rate: {<<: *small, train: {rate: 0.5, epochs: 5}}

claims: []
papers: []

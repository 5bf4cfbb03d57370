description: Bahdanau 2015's five systems at the paper's size, on WMT-14. Needs a GPU.
extends: cho2014
needs_gpu: true

data: {vocab: {size: 30000}}

train: {batch_size: 80, bucket_batches: 20, shuffle: once}

# The steps are the updates of the paper's table 2.
systems:
  rnnencdec-30: {model: bahdanau, attention: false, data: {max_length: 30}, train: {steps: 846000}}
  rnnsearch-30: {model: bahdanau, data: {max_length: 30}, train: {steps: 471000}}
  rnnencdec-50: {model: bahdanau, attention: false, data: {max_length: 50}, train: {steps: 600000}}
  rnnsearch-50: {model: bahdanau, data: {max_length: 50}, train: {steps: 288000}}
  # This goes on from the checkpoint of the one above.
  rnnsearch-50-long: {model: bahdanau, data: {max_length: 50}, train: {steps: 667000}}

papers: [bahdanau2015]
claims:
  - {better: rnnsearch-50, than: rnnencdec-50, says: Attention helps}
  - {better: rnnsearch-30, than: rnnencdec-50, says: Attention outweighs longer training sentences}
  - {better: rnnsearch-50, than: rnnsearch-30, says: Longer training sentences help}

description: Zhao's model at the paper's size, on SQuAD's paragraphs. It is only ever timed.

data:
  tokenizer: spacy
  lowercase: true
  passage: paragraph
  max_length: 400
  hold_out: {valid: 0.002, test: 0.002}
  vocab: {size: 44996}

train: {steps: 1000, optimizer: sgd, rate: 0.1, clip_norm: 5, loss_per: sentence}

score: {protocol: questions}

systems:
  zhao: {model: zhao, self_attention: false}  # OpenNMT-py has none
  zhao-gsa: {model: zhao}

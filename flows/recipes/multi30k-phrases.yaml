description: A phrase-based system on Multi30k, with Cho's and Sutskever's experiments on it.
extends: multi30k-study

decode: {beams: [1, 12]}

score: {no_unk: false}

systems:
  moses-like:
    model: phrases
    longest: 6
    beam: 12
    list_size: 100
    rounds: 4
    restarts: 2
    decode: {oracle: 100}

  # Cho's networks. Neither is meant to translate alone.
  phrase-network:
    model: cho
    hidden: 128
    maxout: 128
    init: glorot
    data: {phrases_of: moses-like}
    train: {epochs: 1, batch_size: 256, decay_after: 0.3}
    decode: {beams: 1}
  rnn-lm:
    model: cho
    encoder: false
    hidden: 192
    maxout: 192
    init: glorot
    dropout: 0.1
    train: {epochs: 4, decay_after: 1}
    decode: {beams: 1}
  plus-rnn: &cho
    model: scored-phrases
    base: moses-like
    by: phrase-network
    beam: 12
    list_size: 100
    rounds: 4
    restarts: 2
    decode: {beams: 12, oracle: 0}
  plus-rnn-wp: {<<: *cho, word_penalty: true}
  plus-rnn-lm: &rescoring
    model: rescored
    base: plus-rnn
    by: rnn-lm
    size: 100
    tuned: true
    beam: 12
    list_size: 100
    rounds: 1
    decode: {beams: 12, oracle: 0}

  reversed: {}
  rescored: {<<: *rescoring, base: moses-like, by: reversed, tuned: false}

papers: [cho2014, sutskever2014]
claims:
  - {better: plus-rnn, than: moses-like, says: The Encoder-Decoder's score helps the phrase table}
  - {better: plus-rnn-lm, than: plus-rnn, says: A neural language model adds to it}
  - {better: plus-rnn-wp, than: plus-rnn, says: A penalty for the network's unknown words helps}
  - {better: rescored, than: moses-like, says: Rescoring by the LSTM helps}

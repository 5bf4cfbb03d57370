description: Zhao's full model on uncut paragraphs and on sentences, at half the width of squad-small.
extends: squad-small

data: {max_length: 1000}

decode: {beams: 10}

systems:
  paragraph-s2s-a-at-mp-gsa: {hidden: 128}
  sentence-s2s-a-at-mp-gsa: {hidden: 128}

claims:
  - says: Paragraphs beat sentences
    better: paragraph-s2s-a-at-mp-gsa
    than: sentence-s2s-a-at-mp-gsa
papers: []

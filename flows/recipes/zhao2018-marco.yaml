description: Zhao 2018's twelve systems at the paper's size, on MS MARCO 1.1. Needs a GPU.
extends: zhao2018-split1
needs_gpu: true

data: {corpus: msmarco-v1}

papers: [zhao2018-marco]

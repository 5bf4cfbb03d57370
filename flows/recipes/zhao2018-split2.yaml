description: Zhao 2018's twelve systems at the paper's size, on SQuAD's split2. Needs a GPU.
extends: zhao2018-split1
needs_gpu: true

data: {corpus: squad-split2}

papers: [zhao2018-split2]

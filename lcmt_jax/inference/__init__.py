"""Translation as a row of stages, one module each. No stage calls an earlier or a later one.

    documents.py      a file's empty targets, as lines
    segmentation.py   a line, as sentences with their terms and with their placeholders masked
    drafting.py       a first translation of each sentence
    repair/           the terms that the draft missed, put in
    assembly.py       the sentences joined into a line again, with its placeholders
    checking.py       what the finished line has and lacks

`pipeline.py` runs them in order. They share a `Context`, and run the model through `engine/`.
"""

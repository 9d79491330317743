"""Translation as a sequence of stages, one module each. No stage calls an earlier or a later one.

    segmentation.py   lifts a line's tags, masks its placeholders, finds its terms and splits it
    drafting.py       makes a first translation of each sentence
    repair/           puts in the terms that the draft missed
    assembly.py       joins the sentences into a line again, and restores its placeholders
    tagging.py        puts the tags back, round the words that translate their own
    checking.py       reports the terms that the finished line has, and whatever it lacks

`pipeline.py` runs them in order. They share a `Context`, and run the model through `engine/`.
Segmentation runs it too, but only to find the sentence for a term that has no source.

`documents.py` is a caller of the pipeline: it turns a file's empty targets into lines.
"""

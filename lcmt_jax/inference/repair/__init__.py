"""The stage that puts the terms that a draft has missed into the translation.

    stage.py       picks the drafts that need a repair
    steps.py       runs the steps of the repair in order
    rewriting.py   writes target terms into the source, for the model to copy
    placement.py   finds where a term belongs, from the alignment
    editing.py     builds a lattice of edits that put it there
    ranking.py     compares the results

For a translation that is not the model's, `post_editor.py` limits those edits, and `old_term.py`
narrows their place.

A term is *anchored* if the source words that it translates are known; its `Anchor` has their span.
"""

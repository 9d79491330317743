"""Beam search with dynamic beam allocation. It knows the model only as a step function.

    beam_search.py       the search loop
    beam_allocation.py   one step of dynamic beam allocation (Hu et al. 2019)
    tables.py            a sentence's terms and bans, compiled into arrays
    matching.py          which terms and bans a hypothesis contains
    term_graph.py        which pieces would start or continue a term
    lattice.py           a search that is limited to a given set of outputs

A *piece* is a subword token, a *term* is a positive constraint, and a *ban* is a negative one. A
*row* of the beam holds one live hypothesis.
"""

"""Training batches from tf.data: sample constraints, attach them, pack.

Every op works on a whole shard at once, and all randomness is stateless. A batch holds rows of
several examples each, as these arrays:

    source, source_positions, source_roles     as in `encoding/layout.py`
    target, target_inputs, target_positions    the inputs are the target, shifted right by one
    source_examples, target_examples           which example of the row, from 1; 0 is padding
    target_weights                             each piece's share of the loss; 0 for padding
"""

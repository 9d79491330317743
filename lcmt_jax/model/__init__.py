"""The Transformer: layers, the training forward pass and the cached decoding step."""

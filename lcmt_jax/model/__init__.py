"""One interface to a model, the architectures behind it, and the cached decoding step."""

"""The model shapes that are timed, and the arithmetic that training them takes."""

from typing import NamedTuple

PIECES = 4000


class Shape(NamedTuple):
    """The size of a Transformer."""

    width: int
    heads: int
    feed_forward: int
    layers: int
    """The encoder and the decoder each have this many."""

    def training_flops(self, source: float, target: float, pieces: int) -> float:
        """The matrix FLOPs of training on one pair of these lengths: 3 times the forward pass's."""
        width = self.width
        dense = (6 * source + 6 * target) * width**2
        dense += 2 * (source + target) * width * self.feed_forward
        attention = 2 * width * (source**2 + target**2 + source * target)
        return 3 * 2 * (self.layers * (dense + attention) + target * width * pieces)


SHAPES = {"small": Shape(128, 4, 512, 3), "base": Shape(512, 8, 2048, 6)}

"""The model shapes that are timed, and the arithmetic that training them takes."""

from typing import NamedTuple

PIECES = 4000


class Shape(NamedTuple):
    width: int
    heads: int
    feed_forward: int
    layers: int
    """Of the encoder, and of the decoder."""

    def training_flops(self, source: float, target: float, pieces: int) -> float:
        """Of the matrix products for one pair of these lengths: forward once, backward twice."""
        width = self.width
        dense = (6 * source + 6 * target) * width**2
        dense += 2 * (source + target) * width * self.feed_forward
        attention = 2 * width * (source**2 + target**2 + source * target)
        return 3 * 2 * (self.layers * (dense + attention) + target * width * pieces)


SHAPES = {"small": Shape(128, 4, 512, 3), "base": Shape(512, 8, 2048, 6)}

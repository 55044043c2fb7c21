"""The order of the pairs."""

from collections.abc import Sequence

from pagerush.reading.correction.pairing import Pair


def in_order(pairs: Sequence[Pair]) -> list[Pair]:
    """As the layout has them. What the layer lacks follows what the model read before it."""
    ordered = [pair for pair in pairs if pair.laid]
    for pair in pairs:
        if not pair.laid:
            earlier = [
                (max(other.read), n) for n, other in enumerate(ordered) if other.read and other.read[0] < pair.read[0]
            ]
            ordered.insert(max(earlier)[1] + 1 if earlier else 0, pair)
    return ordered

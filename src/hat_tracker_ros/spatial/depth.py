"""The depth of the object in each box, as opposed to what is behind it or in front.

A grid of samples votes for a depth. Votes count most where an object is likeliest to be, and
little where the same surface goes on outside the box, as walls, floors and passers-by do.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hat_tracker_ros.tracking.boxes import Array

NEAREST, FARTHEST = 0.05, 200.0  # metres; anything else is a hole
_ROWS, _COLUMNS = 12, 10
_OUTSIDE = np.array([0.08, 0.2])  # from the box, in its own sizes; two, since one may be a hole
# Depth is binned by log(depth + _OFFSET): an object's thickness matters nearby, and noise far off.
_OFFSET, _BIN = 1.5, 0.03
_BINS = int(np.log((FARTHEST + _OFFSET) / _OFFSET) / _BIN) + 6
_MIDDLES = np.arange(_BINS, dtype=np.float32) + 2.5
_WINDOW = np.array([0.5, 1, 1, 1, 0.5])
_SAME_SURFACE = 1.5  # bins
_GOES_ON_WEIGHT = 0.25  # enough for a picture on a wall, too little for a wall between legs
_SPILLING_SHARE, _SPILLING_WEIGHT = 0.3, 0.2  # from this share outside, this weight
_EXPECTED_GAIN = 3.0
_MIN_SUPPORT = 0.11  # of all the votes that a box has
_MIN_SPILL, _MIN_RIVAL = 0.03, 0.008  # of the votes outside; of those inside
_RIVAL_SPILL = 0.3  # of the chosen surface's
_ABOVE_FEET = 9  # rows


# Samples along x and y, in box sizes, with those outside last.
_ACROSS, _DOWN = ((np.arange(count) + 0.5) / count for count in (_COLUMNS, _ROWS))
_XS, _YS = np.r_[_ACROSS, -_OUTSIDE, 1 + _OUTSIDE], np.r_[_DOWN, -_OUTSIDE / 2]
_IS_OUTSIDE = (_YS < 0)[:, None] ^ (np.abs(_XS - 0.5) > 0.5)


def _weights() -> tuple[Array, Array]:
    """Of the samples inside and of those outside; each sum to 1."""
    # Above the middle, since legs have a gap and most things that hide an object are low.
    inside = np.exp(-(((_ACROSS - 0.5) / 0.4) ** 2) - ((_DOWN[:, None] - 0.38) / 0.5) ** 2)
    inside /= inside.sum()
    by_row = np.r_[inside.sum(axis=1), [1 / _COLUMNS] * len(_OUTSIDE)]
    outside = by_row[np.nonzero(_IS_OUTSIDE)[0]]
    return inside[:, :, None].astype(np.float32), (outside / outside.sum())[:, None]


_WEIGHTS, _OUTSIDE_WEIGHTS = _weights()


class DepthImage(NamedTuple):
    """Values as the camera sent them: only the few that are sampled are turned into metres."""

    values: Array
    to_metres: Callable[[Array], Array]


def object_depths(
    depth: DepthImage, boxes: Array, image_size: tuple[int, int], expected: Array
) -> Array:
    """Metres along the optical axis for each box, or NaN where no surface has enough votes.

    `expected` holds each object's predicted depth, or NaN; a surface there is preferred.
    """
    levels = _sample(depth, boxes, image_size)
    inside = np.ascontiguousarray(levels[:_ROWS, :_COLUMNS])
    # Below is left out: the floor there is as far away as the feet.
    beside, above = levels[:_ROWS, _COLUMNS:], levels[_ROWS:, :_COLUMNS]
    goes_on = np.zeros(inside.shape, bool)
    for outside in (beside.swapaxes(0, 1)[:, :, None], above[:, None]):
        goes_on |= (np.abs(inside - outside) < _SAME_SURFACE).any(axis=0)
    plain = _WEIGHTS * (inside > 0)
    weights = np.where(goes_on, _GOES_ON_WEIGHT * plain, plain)
    support = _votes(inside, weights)
    support[:, 1:-1] *= support[:, 1:-1] >= np.maximum(support[:, :-2], support[:, 2:])  # peaks
    support[np.abs(_MIDDLES - _level(expected)[:, None]) < 2] *= _EXPECTED_GAIN
    # Of two surfaces, the object is the one that keeps to the box, however little shows of it.
    ring = levels[_IS_OUTSIDE][None]
    around = _votes(ring, _OUTSIDE_WEIGHTS * (ring > 0))
    chosen = (support * np.maximum(1 - around / _SPILLING_SHARE, _SPILLING_WEIGHT)).argmax(axis=1)

    level = _MIDDLES[chosen]
    # The first round finds the surface. The second counts all of it, since noise does not go on.
    for counted, reach in ((weights, 2.5), (plain, 2.0)):
        near = counted * (np.abs(inside - level) <= reach)
        level = (near * inside).sum(axis=(0, 1)) / np.maximum(near.sum(axis=(0, 1)), 1e-9)
    is_supported = (support[np.arange(len(boxes)), chosen] >= _MIN_SUPPORT) & (level > 2)
    spill = around[np.arange(len(boxes)), chosen]
    if (is_doubtful := np.isnan(expected) & (spill >= _MIN_SPILL)).any():
        # With no prediction, what hides an object may outvote it. Something further off that keeps
        # to the box better is then as likely to be the object. The lowest rows show the floor.
        rivals = _votes(inside[:_ABOVE_FEET], (plain * ~goes_on)[:_ABOVE_FEET]) >= _MIN_RIVAL
        rivals &= level[:, None] + 2 * _SAME_SURFACE < _MIDDLES
        is_supported &= ~(
            is_doubtful & (rivals & (around < _RIVAL_SPILL * spill[:, None])).any(axis=1)
        )
    return np.where(is_supported, _OFFSET * np.expm1((level - 2) * _BIN), np.nan)


def _votes(levels: Array, weights: Array) -> Array:
    """Boxes x bins: the weight within about two bins of each of _MIDDLES."""
    count = levels.shape[2]
    cells = levels.astype(np.intp) + np.arange(count) * _BINS
    votes = np.bincount(cells.ravel(), weights.ravel(), count * _BINS + 4)
    result: Array = np.convolve(votes, _WINDOW, "valid")
    return result[: count * _BINS].reshape(count, _BINS)


def _level(metres: Array) -> Array:
    """In bins, with two to spare at the near end."""
    result: Array = np.log(metres / _OFFSET + 1) / _BIN + 2
    return result


def _sample(depth: DepthImage, boxes: Array, image_size: tuple[int, int]) -> Array:
    """Rows x columns x boxes levels, 0 in holes and off the image."""
    height, width = depth.values.shape
    left, top, right, bottom = ((boxes / (image_size * 2)).clip(0, 1) * ((width, height) * 2)).T
    xs, ys = left + _XS[:, None] * (right - left), top + _YS[:, None] * (bottom - top)
    rows, columns = ys.clip(0, height - 1).astype(np.intp), xs.clip(0, width - 1).astype(np.intp)
    with np.errstate(all="ignore"):  # any bits may come, and a hole may divide by zero
        metres = depth.to_metres(depth.values[rows[:, None], columns].astype(np.float32))
        is_valid = (metres > NEAREST) & (metres < FARTHEST)
        is_valid &= (
            ((ys >= 0) & (bottom > top))[:, None] & (xs >= 0) & (xs < width) & (right > left)
        )
        return np.where(is_valid, _level(metres), np.float32(0))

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
_MIDDLES = np.arange(_BINS) + 2.5
_SAME_SURFACE = 1.5  # bins
_GOES_ON_WEIGHT = 0.2  # enough for a picture on a wall, too little for a wall between legs
_SPILLING_SHARE, _SPILLING_WEIGHT = 0.3, 0.2
_EXPECTED_GAIN = 3.0
_LEAST_SUPPORT = 0.11


def _grid() -> tuple[Array, Array, Array]:
    """Samples along x and y, in box sizes with those outside last, and the inner ones' weights."""
    across, down = ((np.arange(count) + 0.5) / count for count in (_COLUMNS, _ROWS))
    # Above the middle, since legs have a gap and most things that hide an object are low.
    weights = np.exp(-(((across - 0.5) / 0.4) ** 2) - ((down[:, None] - 0.38) / 0.5) ** 2)
    xs, ys = np.r_[across, -_OUTSIDE, 1 + _OUTSIDE], np.r_[down, -_OUTSIDE / 2]
    return xs, ys, weights[:, :, None] / weights.sum()


_XS, _YS, _WEIGHTS = _grid()
_BESIDE_WEIGHTS, _ABOVE_WEIGHT = _WEIGHTS.sum(axis=1, keepdims=True) / 6, 1 / (6 * _COLUMNS)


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
    weights = _WEIGHTS * np.where(goes_on, _GOES_ON_WEIGHT, 1) * (inside > 0)
    support = _votes(inside, weights)
    support[np.abs(_MIDDLES - _level(expected)[:, None]) < 2] *= _EXPECTED_GAIN
    # Of two surfaces, the object is the one that keeps to the box, however little shows of it.
    around = _votes(beside, _BESIDE_WEIGHTS * (beside > 0)) + _votes(
        above, _ABOVE_WEIGHT * (above > 0)
    )
    chosen = (support * np.maximum(1 - around / _SPILLING_SHARE, _SPILLING_WEIGHT)).argmax(axis=1)

    weights *= np.abs(inside - _MIDDLES[chosen]) <= 2.5
    level = (weights * inside).sum(axis=(0, 1)) / np.maximum(weights.sum(axis=(0, 1)), 1e-9)
    is_supported = support[np.arange(len(boxes)), chosen] >= _LEAST_SUPPORT
    return np.where(is_supported, _OFFSET * np.expm1((level - 2) * _BIN), np.nan)


def _votes(levels: Array, weights: Array) -> Array:
    """Boxes x bins: the weight within about two bins of each of _MIDDLES."""
    count = levels.shape[2]
    cells = levels.astype(np.intp) + np.arange(count) * _BINS
    votes = np.bincount(cells.ravel(), weights.ravel(), count * _BINS + 4)
    result: Array = votes[1:-3] + votes[2:-2] + votes[3:-1] + (votes[:-4] + votes[4:]) / 2
    return result.reshape(count, _BINS)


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

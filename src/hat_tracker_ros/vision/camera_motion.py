"""The camera's own motion, from how the background moves between frames."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from hat_tracker_ros.tracking.boxes import Array

LONGER_SIDE = 320  # pixels of the small image that all lengths below refer to
MIN_SIDE = 32
CELL = 16  # at most one point is followed in each cell, so that no single object outvotes the rest
MAX_POINTS = 56
MIN_POINTS = 10
# Finding corners takes as long as following them, so a still camera's serve again.
POINTS_TO_GO_ON = 40
MAX_POINT_AGE = 8  # frames
WINDOW = (9, 9)
LEVELS = 4
MIN_CORNER = 6e-5  # smaller eigenvalue of the gradients' covariance
INLIER_DISTANCE = 1.0
MIN_LIKENESS = 0.7  # correlation of a point's surroundings before and after
MIN_MOVEMENT = 0.05
MAX_ZOOM = 1.25
_WINDOW_OFFSETS = (np.indices(WINDOW).reshape(2, 1, -1) - WINDOW[0] // 2).astype(np.float32)
_MARGIN = WINDOW[0] // 2 * np.array([-1, -1, 1, 1])
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.03)


class _View(NamedTuple):
    image_shape: tuple[int, ...]
    small: Array
    points: Array
    age: int  # of the points


class CameraMotion:
    def __init__(self) -> None:
        self._previous: _View | None = None

    def estimate(self, image: Array, objects: Array, grey: Array | None = None) -> Array | None:
        """Return the 2 x 3 affine from the previous BGR frame's pixels to this one's.

        `objects` are this frame's boxes, which may move by themselves. None means that the camera
        stood still, or that the images do not show how it moved. `grey` is `small_grey(image)`.
        """
        grey = small_grey(image) if grey is None else grey
        if grey is None:
            return None
        small = cv2.pyrDown(grey)
        across, down = small.shape[1] / image.shape[1], small.shape[0] / image.shape[0]
        objects = objects * (across, down, across, down) + _MARGIN
        affine, points, age = None, np.empty((0, 2), np.float32), 0
        if self._previous and self._previous.image_shape == image.shape:
            affine, points = _fit(self._previous, small)
            points, age = _outside(points, objects), self._previous.age + 1
        if len(points) < POINTS_TO_GO_ON or age >= MAX_POINT_AGE:
            points, age = _corners(small, objects), 0
        if len(points) < MIN_POINTS:
            return None  # the next sharp frame is compared with the last one, and makes up for this
        self._previous = _View(image.shape, small, points, age)
        if affine is None:
            return None
        result: Array = affine / [[across], [down]] * [across, down, 1]
        return result


def small_grey(image: Array) -> Array | None:
    """Twice the size of the small image, which the boxes' flow needs. None for a tiny image."""
    scale = min(LONGER_SIDE / max(image.shape[:2]), 1)
    height, width = (2 * round(side * scale) for side in image.shape[:2])
    if min(height, width) < 2 * MIN_SIDE:
        return None
    # Picking pixels reads a fraction of a large image; halving it later averages them.
    rows = cv2.cvtColor(image[:: max(len(image) // height, 1)], cv2.COLOR_BGR2GRAY)
    return cv2.resize(rows, (width, height), interpolation=cv2.INTER_NEAREST)


def _outside(points: Array, objects: Array) -> Array:
    x, y = points.T[:, :, None]
    left, top, right, bottom = objects.T
    result: Array = points[~((x > left) & (x < right) & (y > top) & (y < bottom)).any(axis=1)]
    return result


def _corners(small: Array, objects: Array) -> Array:
    """The best corner in each cell of the background, thinned evenly."""
    strength = cv2.cornerMinEigenVal(small[::2, ::2], 3)
    strength[:2] = strength[-2:] = strength[:, :2] = strength[:, -2:] = 0
    masks = np.fmin(np.fmax(objects, 0), LONGER_SIDE) / 2  # NaN becomes 0
    for x1, y1, x2, y2 in masks.round().astype(int).tolist():
        strength[y1:y2, x1:x2] = 0
    side = CELL // 2
    rows, columns = (length // side for length in strength.shape)
    tiled = strength[: rows * side, : columns * side].reshape(rows, side, columns, side)
    cells = tiled.swapaxes(1, 2).reshape(rows * columns, -1)
    places = cells.argmax(axis=1)
    best = cells[np.arange(len(cells)), places]
    chosen = np.flatnonzero(best > max(MIN_CORNER, _middle(best) / 2))
    if len(chosen) > MAX_POINTS:
        chosen = chosen[np.arange(MAX_POINTS) * len(chosen) // MAX_POINTS]
    within = places[chosen]
    x, y = chosen % columns * side + within % side, chosen // columns * side + within // side
    return 2 * np.column_stack([x, y]).astype(np.float32)


def _fit(previous: _View, small: Array) -> tuple[Array | None, Array]:
    """Return the motion, if any, and the points that can serve again."""
    before = previous.points
    after, found, _ = cv2.calcOpticalFlowPyrLK(
        previous.small, small, before, before.copy(), None, None, WINDOW, LEVELS, _STOP
    )
    no_points = before[:0]
    alike = _likeness(previous.small, before, small, after) > MIN_LIKENESS
    followed = np.logical_and(found[:, 0], alike)
    before, after = before[followed], after[followed]
    needed = max(MIN_POINTS, 0.3 * len(followed), 0.5 * len(before))
    if len(before) < needed:
        return None, no_points
    moved = np.maximum(*np.abs(after - before).T)
    if _middle(moved) < MIN_MOVEMENT:
        return None, before[moved < INLIER_DISTANCE]
    affine, inliers = cv2.estimateAffinePartial2D(
        before, after, ransacReprojThreshold=INLIER_DISTANCE, maxIters=100, refineIters=2
    )
    if affine is None or np.count_nonzero(inliers) < needed:
        return None, no_points
    # Points in one corner say nothing of the rest of the image.
    is_spread = np.ptp(before[inliers[:, 0] > 0], axis=0).max() > max(small.shape) / 3
    zoom = math.hypot(*affine[0, :2])
    return affine if is_spread and 1 / MAX_ZOOM < zoom < MAX_ZOOM else None, no_points


def _likeness(first: Array, first_points: Array, second: Array, second_points: Array) -> Array:
    """The correlation of the windows around each pair of points."""
    values = np.empty((len(first_points), 2, math.prod(WINDOW)), np.float32)
    for index, (image, points) in enumerate([(first, first_points), (second, second_points)]):
        x, y = points.T[:, :, None] + _WINDOW_OFFSETS
        values[:, index] = cv2.remap(image, x, y, cv2.INTER_LINEAR)
    values -= values.sum(axis=2, keepdims=True) / values.shape[2]
    products = values @ values.swapaxes(1, 2)
    result: Array = products[:, 0, 1] / np.sqrt(products[:, 0, 0] * products[:, 1, 1] + 1e-6)
    return result


def _middle(values: Array) -> float:
    return float(np.sort(values)[len(values) // 2])  # a tenth of np.median's time at this size

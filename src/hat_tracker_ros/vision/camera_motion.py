"""The camera's own motion, from how the background moves between frames."""

from typing import NamedTuple

import cv2
import numpy as np

from hat_tracker_ros.tracking.boxes import Array

LONGER_SIDE = 320  # pixels of the small image that all lengths below refer to
SHORTEST_SIDE = 32
CELL = 16  # at most one point is followed in each cell, so that no single object outvotes the rest
MOST_POINTS = 56
LEAST_POINTS = 10
WINDOW = (9, 9)
LEVELS = 4
LEAST_CORNER = 6e-5  # smaller eigenvalue of the gradients' covariance
INLIER_DISTANCE = 1.0
LEAST_LIKENESS = 0.7  # correlation of a point's surroundings before and after
LEAST_MOVEMENT = 0.05
LARGEST_ZOOM = 1.25
_WINDOW_OFFSETS = (np.indices(WINDOW).reshape(2, 1, -1) - WINDOW[0] // 2).astype(np.float32)
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.03)


class _View(NamedTuple):
    image_shape: tuple[int, ...]
    small: Array
    points: Array


class CameraMotion:
    def __init__(self) -> None:
        self._previous: _View | None = None

    def estimate(self, image: Array, objects: Array) -> Array | None:
        """Return the 2 x 3 affine from the previous BGR frame's pixels to this one's.

        `objects` are this frame's boxes, which may move by themselves. None means that the camera
        stood still, or that the images do not show how it moved.
        """
        height, width = image.shape[:2]
        scale = min(LONGER_SIDE / max(height, width), 1)
        size = (round(width * scale), round(height * scale))
        if min(size) < SHORTEST_SIDE:
            return None
        small = _shrink(image, size)
        scales = np.divide(size, (width, height))
        view = _View(image.shape, small, _corners(small, objects * np.tile(scales, 2)))
        if len(view.points) < LEAST_POINTS:
            return None  # the next sharp frame is compared with the last one, and makes up for this
        previous, self._previous = self._previous, view
        if previous is None or previous.image_shape != image.shape:
            return None
        affine = _fit(previous, small)
        if affine is None:
            return None
        result: Array = affine / scales[:, None] * [*scales, 1]
        return result


def _shrink(image: Array, size: tuple[int, int]) -> Array:
    # Picking pixels reads a fraction of a large image; the halving that follows averages them.
    picked = cv2.resize(image, (2 * size[0], 2 * size[1]), interpolation=cv2.INTER_NEAREST)
    return cv2.pyrDown(cv2.cvtColor(picked, cv2.COLOR_BGR2GRAY))


def _corners(small: Array, objects: Array) -> Array:
    """The best corner in each cell of the background, thinned evenly."""
    strength = cv2.cornerMinEigenVal(small[::2, ::2], 3)
    strength[:2] = strength[-2:] = strength[:, :2] = strength[:, -2:] = 0
    margin = WINDOW[0] // 2 * np.array([-1, -1, 1, 1])
    masks = (np.nan_to_num(objects) + margin).clip(0, LONGER_SIDE) / 2
    for x1, y1, x2, y2 in masks.round().astype(int).tolist():
        strength[y1:y2, x1:x2] = 0
    side = CELL // 2
    rows, columns = (length // side for length in strength.shape)
    tiled = strength[: rows * side, : columns * side].reshape(rows, side, columns, side)
    cells = tiled.swapaxes(1, 2).reshape(rows * columns, -1)
    places = cells.argmax(axis=1)
    best = cells[np.arange(len(cells)), places]
    chosen = np.flatnonzero(best > max(LEAST_CORNER, _middle(best) / 2))
    if len(chosen) > MOST_POINTS:
        chosen = chosen[np.arange(MOST_POINTS) * len(chosen) // MOST_POINTS]
    within = places[chosen]
    x, y = chosen % columns * side + within % side, chosen // columns * side + within // side
    return 2 * np.column_stack([x, y]).astype(np.float32)


def _fit(previous: _View, small: Array) -> Array | None:
    before = previous.points
    after, found, _ = cv2.calcOpticalFlowPyrLK(
        previous.small, small, before, before.copy(), None, None, WINDOW, LEVELS, _STOP
    )
    alike = _likeness(previous.small, before, small, after) > LEAST_LIKENESS
    followed = found.ravel().astype(bool) & alike
    needed = max(LEAST_POINTS, 0.3 * len(before), 0.5 * followed.sum())
    if followed.sum() < needed:
        return None
    before, after = before[followed], after[followed]
    if _middle(np.abs(after - before).max(axis=1)) < LEAST_MOVEMENT:
        return None
    affine, inliers = cv2.estimateAffinePartial2D(
        before, after, ransacReprojThreshold=INLIER_DISTANCE, maxIters=100, refineIters=2
    )
    if affine is None or inliers.sum() < needed:
        return None
    # Points in one corner say nothing of the rest of the image.
    is_spread = np.ptp(before[inliers.ravel() > 0], axis=0).max() > max(small.shape) / 3
    zoom = np.hypot(*affine[0, :2])
    return affine if is_spread and 1 / LARGEST_ZOOM < zoom < LARGEST_ZOOM else None


def _likeness(first: Array, first_points: Array, second: Array, second_points: Array) -> Array:
    """The correlation of the windows around each pair of points."""
    windows = []
    for image, points in ((first, first_points), (second, second_points)):
        x, y = points.T[:, :, None] + _WINDOW_OFFSETS
        windows.append(cv2.remap(image, x, y, cv2.INTER_LINEAR))
    values = np.stack(windows, axis=1).astype(np.float32)
    values -= values.mean(axis=2, keepdims=True)
    products = values @ values.swapaxes(1, 2)
    result: Array = products[:, 0, 1] / np.sqrt(products[:, 0, 0] * products[:, 1, 1] + 1e-6)
    return result


def _middle(values: Array) -> float:
    return float(np.sort(values)[len(values) // 2])  # a tenth of np.median's time at this size

"""Boxes followed from one image to the next by optical flow."""

from typing import NamedTuple

import cv2
import numpy as np

from hat_tracker_ros.tracking.boxes import Array, Boxes, Mask, centres, from_centres, sizes
from hat_tracker_ros.tracking.neighbours import find_overlaps

# In a box's own sizes. The upper middle is seldom background, and has no swinging legs.
GRID = np.mgrid[0.33:0.67:3j, 0.07:0.5:4j].reshape(2, -1).T
WINDOW, LEVELS = (9, 9), 2
MAX_MISMATCH = 15.0  # mean difference in grey levels around a point, before and after
MAX_SURPRISE = 0.8  # box heights a second, between a point's motion and the expected
EXPECTATION_POINTS = 0.5  # the expected motion counts as this many points
DOUBT_PER_COVERED = 0.3  # and more where points are hidden, since those beside them get dragged
MAX_STRETCH = 0.02  # of a box's height: what one point can say of its growth
MAJORITY = 7  # of the points
ZOOM_DAMPING = 700.0  # square pixels; the points of a small box say little of its growth
# The same part of a box, sampled finely, tells whether its object is still there.
PATCH = np.mgrid[0.3:0.7:8j, 0.05:0.5:12j].reshape(2, -1).astype(np.float32)
MIN_CONTRAST = 6.0  # grey levels, as a standard deviation
MIN_CORRELATION = 0.3
MAX_COVERED = 3  # points; with more, the patch shows what is in front
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 5, 0.03)
_FROM_GUESS = cv2.OPTFLOW_USE_INITIAL_FLOW
_REACH = 48  # pixels


class Flow(NamedTuple):
    boxes: Boxes
    is_seen: Mask  # otherwise hidden or without texture, and where it was expected
    is_gone: Mask


def follow(
    before: Array, after: Array, scale: Array, boxes: Boxes, expected: Boxes, seconds: float
) -> Flow:
    """Move `boxes` from one grey image to another. `scale` turns their pixels into the images'."""
    size, shift = sizes(boxes), centres(expected) - centres(boxes)
    offsets = size[:, None] * GRID
    points = boxes[:, None, :2] + offsets
    surprise, mismatch = _lucas_kanade(before, after, points * scale, shift * scale)
    surprise, height, pixel = surprise / scale, size[:, 1:], 1 / scale[0]
    is_covered = _covered(boxes, points)
    is_near = np.hypot(surprise[..., 0], surprise[..., 1]) < MAX_SURPRISE * height * seconds + pixel
    fits = ~is_covered & (mismatch < MAX_MISMATCH)
    # A few surprising points are on something else. Most of them are a change of speed.
    fits &= is_near | ((fits & ~is_near).sum(axis=1, keepdims=True) >= MAJORITY)
    count = fits.sum(axis=1)
    middle = _medians(surprise, fits, count)
    doubt = EXPECTATION_POINTS + DOUBT_PER_COVERED * is_covered.sum(axis=1)
    centre = centres(expected) + middle * (count / (count + doubt))[:, None]

    limit = (MAX_STRETCH * height + pixel / 2)[:, :, None]
    spread = np.minimum(np.maximum(surprise - middle[:, None], -limit), limit)
    zoom = _zoom(offsets, spread, fits, count, ZOOM_DAMPING * pixel**2)[:, None]
    expected_zoom = sizes(expected)[:, 1:] / height - 1
    growth = (zoom - expected_zoom) * (count[:, None] / len(GRID)) ** 2
    centre += growth * size * (0.5 - GRID.mean(axis=0))  # it grows about the points, not its centre
    moved, in_grey = from_centres(centre, sizes(expected) * (1 + growth)), np.tile(scale, 2)
    differs = _differs(before, boxes * in_grey, after, moved * in_grey)
    return Flow(moved, count >= 2, differs & (is_covered.sum(axis=1) <= MAX_COVERED))


def _lucas_kanade(before: Array, after: Array, points: Array, shift: Array) -> tuple[Array, Array]:
    """How far beyond its box's `shift` each point has gone, and its mismatch: inf if not found."""
    ends = np.array([points, points + shift[:, None]]).reshape(2, -1, 2)
    # Most of the time goes into the pyramids, so they cover only the rows that are needed.
    top = min(max(int(ends[..., 1].min()) - _REACH, 0), len(before) - _REACH) // 4 * 4
    rows = slice(top, max(int(ends[..., 1].max()), top) + _REACH)
    start, guess = (ends - (0, top)).astype(np.float32)
    end, found, mismatch = cv2.calcOpticalFlowPyrLK(
        before[rows],
        after[rows],
        start,
        guess.copy(),
        None,
        None,
        WINDOW,
        LEVELS,
        _STOP,
        _FROM_GUESS,
    )
    mismatch = np.where(found, mismatch, np.inf)
    return (end - guess).reshape(points.shape), mismatch.reshape(points.shape[:2])


def _differs(before: Array, boxes: Boxes, after: Array, moved: Boxes) -> Mask:
    """By correlation, which a change of exposure leaves alone."""
    patches = []
    for image, corners in ((before, boxes), (after, moved)):
        left_top, right_bottom = corners.astype(np.float32).T.reshape(2, 2, -1, 1)
        x, y = left_top + (right_bottom - left_top) * PATCH[:, None]
        patch = cv2.remap(image, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        patches.append(patch - patch.mean(axis=1, keepdims=True))
    first, second = (np.einsum("ij,ij->i", patch, patch) for patch in patches)
    is_alike = np.einsum("ij,ij->i", *patches) > MIN_CORRELATION * np.sqrt(first * second)
    result: Mask = ~is_alike & (first > MIN_CONTRAST**2 * PATCH.shape[1])
    return result


def _covered(boxes: Boxes, points: Array) -> Mask:
    """Which points lie in a nearer box: one that ends lower in the image."""
    first, second, *_ = find_overlaps(boxes)
    is_nearer = boxes[second, 3] > boxes[first, 3]
    first, cover = first[is_nearer], boxes[second[is_nearer], None]
    is_inside = (points[first] > cover[..., :2]) & (points[first] < cover[..., 2:])
    pairs, places = is_inside.all(axis=2).nonzero()
    covered = np.zeros(points.shape[:2], bool)
    covered[first[pairs], places] = True
    return covered


def _medians(values: Array, fits: Mask, count: Array) -> Array:
    """For each box, over its points that fit; 0 where none does."""
    ranked, rows = np.sort(np.where(fits[:, :, None], values, np.inf), axis=1), np.arange(len(fits))
    middle = (ranked[rows, (count - 1) // 2] + ranked[rows, count // 2]) / 2
    return np.where(count[:, None] > 0, middle, 0)


def _zoom(offsets: Array, spread: Array, fits: Mask, count: Array, damping: float) -> Array:
    """By what share each box's points move apart: a least-squares fit."""
    weights = fits[:, :, None]
    middle = (offsets * weights).sum(axis=1) / np.maximum(count, 1)[:, None]
    arms = (offsets - middle[:, None]) * weights
    result: Array = np.einsum("ijk,ijk->i", arms, spread) / (
        np.einsum("ijk,ijk->i", arms, arms) + damping
    )
    return result

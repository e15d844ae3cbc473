"""Geometry of N x 4 arrays of pixel boxes, xyxy unless a name says otherwise."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hat_tracker_ros.errors import InputError

Array = NDArray[Any]
Boxes = NDArray["np.floating[Any]"]  # in quotes for NumPy 1.21
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]
MAX_COORDINATE = 1e7


def sizes(boxes: Array) -> Array:
    result: Array = boxes[..., 2:] - boxes[..., :2]
    return result


def are_sound(boxes: Array) -> Array:
    """Which boxes are finite, and still have a size in the networks' float32."""
    boxes = np.where(np.abs(boxes) < MAX_COORDINATE, boxes, np.nan)
    has_size = sizes(boxes) > 1e-5 * (0.1 + np.abs(boxes[:, :2]))
    result: Array = has_size[:, 0] & has_size[:, 1]
    return result


def centres(boxes: Array) -> Array:
    result: Array = (boxes[..., :2] + boxes[..., 2:]) / 2
    return result


def from_centres(centre: Array, size: Array) -> Array:
    return np.concatenate([centre - size / 2, centre + size / 2], axis=-1)


def areas(boxes: Array) -> Array:
    result: Array = (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])
    return result


def intersections(first: Array, second: Array) -> Array:
    """The shared areas of boxes that broadcast against each other."""
    width = np.minimum(first[..., 2], second[..., 2]) - np.maximum(first[..., 0], second[..., 0])
    height = np.minimum(first[..., 3], second[..., 3]) - np.maximum(first[..., 1], second[..., 1])
    result: Array = np.maximum(width, 0) * np.maximum(height, 0)
    return result


def paired_iou(first: Array, second: Array) -> Array:
    shared = intersections(first, second)
    result: Array = shared / np.maximum(areas(first) + areas(second) - shared, 1e-12)
    return result


def iou(rows: Array, columns: Array) -> Array:
    return paired_iou(rows[:, None], columns[None])


def checked_affine(camera_motion: ArrayLike) -> Array:
    affine = np.asarray(camera_motion, float)
    if affine.shape != (2, 3) or not np.isfinite(affine).all():
        raise InputError(f"camera_motion must be a finite 2 x 3 affine, got {affine.tolist()}")
    if np.linalg.det(affine[:, :2]) <= 0:
        raise InputError(f"camera_motion must not flatten or mirror, got {affine.tolist()}")
    return affine


def warp(boxes: Array, affine: Array) -> Array:
    """Move boxes by a 2 x 3 affine. Rotation moves a box but does not inflate it."""
    linear = affine[:, :2]
    return from_centres(
        centres(boxes) @ linear.T + affine[:, 2], sizes(boxes) * np.linalg.norm(linear, axis=0)
    )


def chained(motions: Iterable[Array | None]) -> Array | None:
    """One affine for several in a row. None is no motion."""
    total = None
    for motion in motions:
        if motion is not None and total is not None:
            motion = motion[:, :2] @ total + motion * (0, 0, 1)
        total = total if motion is None else motion
    return total

"""Depth without a depth camera: where a box's feet meet the floor.

Seen from a camera at a known height, the slopes of the rays to an object's foot and top, and its
width, all go with the inverse of its range. The last two need its size, which is learned while its
foot shows. One least-squares fit joins whichever of the three are in view.
"""

from collections import deque
from statistics import median
from typing import NamedTuple

import numpy as np

from hat_tracker_ros.spatial.lens import Lens
from hat_tracker_ros.spatial.positions import CameraPose
from hat_tracker_ros.tracking.boxes import Array, Boxes, Mask

MIN_CAMERA_HEIGHT = 0.05  # metres
MAX_ERROR = 0.35  # of the range; a position that is less sure is not given
# Standard deviations: of a box's edge, as a share of its height; of the camera's tilt, in radians.
EDGE_ERROR, TILT_ERROR = 0.03, 0.002
PITCHING = 0.005  # radians; a driving robot nods, which the covariance allows for
WIDTH_ERROR = 0.2  # of a width that is known; it changes as the object turns
LASTING_SHARE = 0.7  # of an edge's error, which does not average out over frames
ADULT, ADULT_SPREAD = np.array([1.76, 0.6]), np.array([0.15, 0.2])  # of a box, in metres
CHILD_HEIGHT, GIANT_HEIGHT = 0.7, 2.4
LEARNING_SECONDS, MAX_LEARNED = 1.0, 10.0  # that count as one look at a size; of such looks
BORDER = 0.01  # of the image; a box's edge this near it is cut
DISAGREEMENT = 1.75  # standard deviations
# The floor is not used while depth, where there is some, differs from it by more than this.
MAX_DEPTH_MISMATCH, MISMATCH_SAMPLES = 0.2, 15
FOOT, TOP, WIDTH = range(3)
_UNKNOWN = 1e3


class FloorDepths(NamedTuple):
    depths: Array  # along the optical axis; NaN where there is none
    errors: Array  # as a share of the depth
    lasting_errors: Array  # the part that a filter cannot average out


class _Sight(NamedTuple):
    values: Array  # N x 3: the slopes of foot and top, and the width in radians
    is_cut: Mask  # N x 3
    depth_per_range: Array


class Floor:
    def __init__(self, floor_height: float) -> None:
        self._floor_height = floor_height
        # By ID: the sums of heights and widths, their weight, and the stamp of the latest.
        self._sizes: dict[int, Array] = {}
        self._mismatches: deque[float] = deque(maxlen=4 * MISMATCH_SAMPLES)

    def camera_height(self, pose: CameraPose) -> float:
        return float(pose.translation[2] - self._floor_height)

    def keep(self, ids: Array) -> None:
        self._sizes = {key: self._sizes[key] for key in ids.tolist() if key in self._sizes}

    def agrees_with(self, ratios: Array) -> bool:
        """Take the floor's depths over those that were measured."""
        if len(ratios := ratios[np.isfinite(ratios)]):
            self._mismatches.append(float(ratios[len(self._mismatches) % len(ratios)]))
        seen = self._mismatches
        return len(seen) < MISMATCH_SAMPLES or abs(median(seen) - 1) < MAX_DEPTH_MISMATCH

    def depths(
        self,
        ids: Array,
        boxes: Boxes,
        are_people: Mask,
        expected: Array,
        view: tuple[Lens, CameraPose],
        stamp: float,
    ) -> FloorDepths:
        """`expected` holds each object's predicted depth, or NaN."""
        with np.errstate(all="ignore"):  # a ray may be level, or NaN
            sight, height = _look(boxes, *view), self.camera_height(view[1])
            values, is_used = sight.values, ~sight.is_cut
            edge = np.hypot(
                EDGE_ERROR * (values[:, TOP] - values[:, FOOT]), 1 / view[0].matrix[1, 1]
            )
            by_foot = -values[:, FOOT] / height  # one over the range
            seen = np.column_stack([height + values[:, TOP] / by_foot, values[:, WIDTH] / by_foot])
            is_odd = are_people & ((seen[:, 0] < CHILD_HEIGHT) | (seen[:, 0] > GIANT_HEIGHT))
            is_used[:, FOOT] &= ~(is_odd & is_used[:, TOP])

            blank = np.array([0, 0, 0, stamp - LEARNING_SECONDS])
            learned = np.array([self._sizes.get(key, blank) for key in ids.tolist()]).reshape(-1, 4)
            size, spread = _size(learned, seen, is_used, are_people, values, edge, height)
            factors = np.column_stack([np.full(len(ids), -height), size - (height, 0)])
            self._drop_the_misleading(
                is_used, values, factors, spread, edge, sight.depth_per_range / expected
            )
            self._learn(ids, learned, seen, is_used.all(axis=1) & (by_foot > 0), stamp)

            scale = np.where(is_used[:, FOOT], by_foot, values[:, WIDTH] / size[:, 1])
            closeness, error, lasting = _fit(
                values, is_used, factors, spread * scale[:, None], edge
            )
            # What is cut off at the bottom stands nearer than the floor at the image's edge.
            closeness = np.where(sight.is_cut[:, FOOT], np.maximum(closeness, by_foot), closeness)
            is_placed = (error < MAX_ERROR * closeness) & (sight.is_cut[:, FOOT] | (by_foot > 0))
            depths = np.where(is_placed, sight.depth_per_range / closeness, np.nan)
            return FloorDepths(depths, error / closeness, lasting / closeness)

    @staticmethod
    def _drop_the_misleading(
        is_used: Mask, values: Array, factors: Array, spread: Array, edge: Array, expected: Array
    ) -> None:
        """A box that is too short has hidden feet, or someone who has bent down."""
        by_foot = values[:, FOOT] / factors[:, FOOT]
        shortfall = factors[:, TOP] * by_foot - values[:, TOP]
        allowed = np.hypot(
            edge * np.hypot(1, factors[:, TOP] / factors[:, FOOT]), spread[:, 0] * by_foot
        )
        disagrees = is_used[:, :WIDTH].all(axis=1) & (np.abs(shortfall) > DISAGREEMENT * allowed)
        off = np.abs(values - factors * expected[:, None])
        is_hidden = off[:, FOOT] > off[:, TOP]
        is_used[:, FOOT] &= ~(disagrees & is_hidden)
        is_used[:, TOP] &= ~(disagrees & ~is_hidden)

    def _learn(self, ids: Array, learned: Array, seen: Array, is_whole: Mask, stamp: float) -> None:
        weights = np.clip((stamp - learned[:, 3:]) / LEARNING_SECONDS, 0, 1)
        learned[:, :3] += weights * np.column_stack([seen, np.ones(len(ids))])
        learned[:, :3] *= MAX_LEARNED / np.maximum(learned[:, 2:3], MAX_LEARNED)
        learned[:, 3] = stamp
        self._sizes.update(zip(ids[is_whole].tolist(), learned[is_whole], strict=True))


def _look(boxes: Boxes, lens: Lens, pose: CameraPose) -> _Sight:
    across, along, _ = -pose.rotation[2]  # which way is down in the image
    foot = (3 if along > 0 else 1) if abs(along) >= abs(across) else (2 if across > 0 else 0)
    order = (foot + np.array([0, 2, 1, 3])) % 4  # foot, top, and the two sides
    rays = lens.sides(boxes)[:, order] @ pose.rotation[:, :2].T + pose.rotation[:, 2]
    level = np.hypot(rays[:, :, 0], rays[:, :, 1])
    middle = np.linalg.norm(rays[:, 2, :2] + rays[:, 3, :2], axis=1) / 2
    width = np.linalg.norm(rays[:, 2] - rays[:, 3], axis=1) / middle
    values = np.column_stack([rays[:, :2, 2] / level[:, :2], width])
    # Seen from straight above, the foot of a box is no foot.
    values[values[:, TOP] <= values[:, FOOT]] = np.nan
    margins = np.hstack([boxes[:, :2], lens.image_size - boxes[:, 2:]]) / (lens.image_size * 2)
    is_cut = (np.abs(margins) < BORDER)[:, order]  # a box that goes past the border is whole
    is_cut[:, WIDTH] |= is_cut[:, 3]
    return _Sight(values, is_cut[:, :3], 1 / middle)


def _size(
    learned: Array,
    seen: Array,
    is_used: Mask,
    are_people: Mask,
    values: Array,
    edge: Array,
    height: float,
) -> tuple[Array, Array]:
    """Each object's height and width, and how far off they may be."""
    is_new = (learned[:, 2] == 0) & is_used.all(axis=1)
    looks = learned[:, 2] + is_new
    mean = np.where(is_new[:, None], seen, learned[:, :2] / looks[:, None])
    one_look = np.hypot(edge, TILT_ERROR) * height / (values[:, TOP] - values[:, FOOT])
    one_look *= np.hypot(1, mean[:, 0] / height - 1) * mean[:, 0] / height
    spread = np.column_stack([one_look * (0.3 + 0.7 / looks) ** 0.5, WIDTH_ERROR * mean[:, 1]])
    mean, spread = np.nan_to_num(mean, nan=1), np.nan_to_num(spread, nan=_UNKNOWN)
    # Most people are adults, until one clearly is not.
    is_adult = np.abs(mean[:, 0] - ADULT[0]) < 2 * np.hypot(spread[:, 0], ADULT_SPREAD[0])
    share = (are_people & is_adult)[:, None] * spread**2 / (spread**2 + ADULT_SPREAD**2)
    return mean + share * (ADULT - mean), spread * np.sqrt(1 - share)


def _fit(
    values: Array, is_used: Mask, factors: Array, size_errors: Array, edge: Array
) -> tuple[Array, Array, Array]:
    """One over the range, its error, and the lasting part of that."""
    random = np.zeros((len(values), 3, 3))
    random[:, range(3), range(3)] = edge[:, None] ** 2
    lasting = np.zeros_like(random)
    lasting[:, :WIDTH, :WIDTH] = TILT_ERROR**2
    lasting[:, [TOP, WIDTH], [TOP, WIDTH]] += size_errors**2
    covariance = (
        np.nan_to_num(random + lasting, nan=1) + np.eye(3) * (~is_used * _UNKNOWN**2)[:, None]
    )
    weights = np.linalg.solve(covariance + 1e-12 * np.eye(3), np.nan_to_num(factors)[:, :, None])[
        :, :, 0
    ]
    variance = 1 / (weights * factors).sum(axis=1)
    weights *= variance[:, None]
    averaged_out = (1 - LASTING_SHARE**2) * edge**2 * np.square(weights).sum(axis=1)
    lasting_variance = variance - averaged_out + (PITCHING * weights[:, :WIDTH].sum(axis=1)) ** 2
    return (weights * values).sum(axis=1), np.sqrt(variance), np.sqrt(lasting_variance)

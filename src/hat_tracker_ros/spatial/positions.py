"""Tracks' positions and velocities in metres: a constant-velocity Kalman filter for each ID."""

from collections import deque
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hat_tracker_ros.spatial.axes import BoxAxes
from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.tracking.columns import Columns

# A position is predicted for this long without depth, or for two frames of a slow camera.
COAST_SECONDS, COAST_FRAMES, MAX_COAST_SECONDS = 1.0, 2.5, 5.0
_FIRST_SPEED_SPREAD = 5.0  # m/s
_MIN_ERROR, _DEPTH_ERROR, _BOX_ERROR = 0.02, 0.015, 0.04  # m; of the depth; of the box's size
_FOOT_ERROR = 0.15  # of its width: how far an object stands from the foot of its box
_DEPTH_GATE = 4.0  # standard deviations
_SWERVE = 9.0  # the squared Mahalanobis distance past which the motion has changed
_TRUSTED_HITS = 3
_SIZE_MOMENTUM = 0.3
_I3, _SHIFT = np.eye(3), np.eye(6, k=3)
_NOISE_TERMS = np.kron([[[0, 0], [0, 1]], [[0, 0.5], [0.5, 0]], [[1 / 3, 0], [0, 0]]], _I3)
_ROW = np.dtype(
    [
        ("id", np.int64),
        ("hits", np.int64),
        ("stamp", float),
        ("mean", float, 6),
        ("covariance", float, (6, 6)),
        ("size", float, 2),
        ("bias", float, (3, 3)),  # the covariance of an error that filtering does not lessen
        ("refused", float),  # how far off the last depth was, if it was not believed
    ]
)
_BYTES = np.dtype(f"S{_ROW.itemsize}")  # NumPy copies these many times faster than fields


class CameraPose(NamedTuple):
    """The optical frame within the frame that positions are filtered in."""

    rotation: Array = _I3
    translation: Array = np.zeros(3)

    def depths(self, points: Array) -> Array:
        result: Array = (points - self.translation) @ self.rotation[:, 2]
        return result


@dataclass(frozen=True)
class Positions(Columns):
    """One row for each ID that was asked for. A row that is not `known` is all zero."""

    known: Array
    means: Array  # x, y, z in metres, then their rates
    covariances: Array  # 6 x 6 each
    sizes: Array  # width and height as the camera sees them
    seconds_since_depth: Array


class Located(NamedTuple):
    positions: Positions  # row by row with the tracks' states
    frame_id: str
    axes: BoxAxes
    measured: Array | None  # the rows with depth from this frame; None if it had no usable depth
    camera: Array = np.zeros(3)  # where it last was in that frame

    def level_offsets(self) -> Array:
        """From the camera to each position, along the floor."""
        offsets, up = self.positions.means[:, :3] - self.camera, np.array(self.axes.up)
        result: Array = offsets - (offsets @ up)[:, None] * up
        return result


class PositionFilter:
    def __init__(self, speed_change: float) -> None:
        self._noise = speed_change**2 * _NOISE_TERMS.reshape(3, 36)
        self._rows = np.zeros(0, _ROW)
        self._stamps: deque[float] = deque(maxlen=6)
        self._coast = COAST_SECONDS

    def add_frame(self, stamp: float) -> None:
        """Take note of the camera's rate, whether or not this frame has depth."""
        self._stamps.append(stamp)
        steps = sorted(later - earlier for earlier, later in pairwise(self._stamps)) or [0.0]
        coast = COAST_FRAMES * steps[(len(steps) - 1) // 2]
        self._coast = min(max(coast, COAST_SECONDS), MAX_COAST_SECONDS)

    def clear(self) -> None:
        self._rows = self._rows[:0]

    def predict(self, ids: Array, stamp: float) -> Positions:
        rows = self._current(ids, stamp)
        known = rows["hits"] > 0
        seconds = (stamp - rows["stamp"]) * known
        means, covariances = self._advanced(rows, seconds)
        covariances[:, :3, :3] += rows["bias"]
        return Positions(known, means, covariances, rows["size"], seconds)

    def expected_depths(self, ids: Array, stamp: float, pose: CameraPose) -> Array:
        """NaN for a track that is new, or behind the camera."""
        rows = self._current(ids, stamp)
        means, seconds = rows["mean"], stamp - rows["stamp"]
        depths = pose.depths(means[:, :3] + means[:, 3:] * seconds[:, None])
        return np.where((rows["hits"] >= _TRUSTED_HITS) & (depths > 0), depths, np.nan)

    def update(
        self,
        ids: Array,
        stamp: float,
        points: Array,
        sizes: Array,
        pose: CameraPose,
        doubts: Array | None = None,
    ) -> Array:
        """Take points in the optical frame, NaN where there is none. Return which are believed.

        `doubts` holds each depth's relative error beyond a depth camera's, and its lasting part.
        """
        is_found = np.isfinite(points.sum(axis=1))
        ids, points, sizes = ids[is_found], points[is_found], sizes[is_found]
        doubts = np.zeros((len(ids), 2)) if doubts is None else doubts[is_found]
        noise = pose.rotation @ _measurement_noise(points, sizes, doubts[:, 0]) @ pose.rotation.T
        biases = _bias(points @ pose.rotation.T, sizes, doubts[:, 1])
        points = points @ pose.rotation.T + pose.translation
        rows = self._current(ids, stamp)
        is_known = rows["hits"] > 0
        means, covariances = self._advanced(rows, (stamp - rows["stamp"]) * is_known)
        errors, axis = points - means[:, :3], pose.rotation[:, 2]
        # The box says where across the image the object is; only the depth can be another's.
        off, variances = errors @ axis, (covariances[:, :3, :3] + noise) @ axis @ axis
        variances += rows["bias"] @ axis @ axis
        fits = is_known & (off**2 < _DEPTH_GATE**2 * variances)
        # The gate widens with time, but what stood in front a moment ago is still not the object.
        fits &= np.abs(off) <= np.abs(off - rows["refused"])
        rows["mean"], rows["covariance"] = _corrected(means, covariances, errors, noise)
        rows["size"] += _SIZE_MOMENTUM * (sizes - rows["size"])
        # Where a young track disagrees, its first depth is as likely to be the wrong one.
        starts = ~fits & (rows["hits"] < _TRUSTED_HITS)
        if starts.any():
            rows[starts] = _new_rows(points[starts], sizes[starts], noise[starts])
        rows["id"], rows["stamp"], rows["hits"], rows["refused"] = ids, stamp, rows["hits"] + 1, 0
        rows["bias"], is_taken = biases, fits | starts
        self._rows["refused"][self._rows["id"].searchsorted(ids[~is_taken])] = off[~is_taken]
        self._store(rows.compress(is_taken), stamp)
        believed: Array = is_found.copy()
        believed[is_found] = is_taken
        return believed

    def _current(self, ids: Array, stamp: float) -> Array:
        """A copy of each ID's row, or zeros where it has none or its depth is too old."""
        if not len(self._rows):
            return np.zeros(len(ids), _ROW)
        rows: Array = self._rows.take(self._rows["id"].searchsorted(ids), mode="clip")
        rows.view(_BYTES)[(rows["id"] != ids) | ~self._is_fresh(rows, stamp)] = b""
        return rows

    def _is_fresh(self, rows: Array, stamp: float) -> Array:
        result: Array = (rows["stamp"] <= stamp) & (rows["stamp"] >= stamp - self._coast)
        return result

    def _store(self, rows: Array, stamp: float) -> None:
        kept = self._rows.compress(self._is_fresh(self._rows, stamp))
        both = np.concatenate([rows.view(_BYTES), kept.view(_BYTES)]).view(_ROW)
        self._rows = both.take(np.unique(both["id"], return_index=True)[1])  # the first of each ID

    def _advanced(self, rows: Array, seconds: Array) -> tuple[Array, Array]:
        step = np.eye(6) + seconds[:, None, None] * _SHIFT
        noise = (seconds[:, None] ** (1, 2, 3) @ self._noise).reshape(-1, 6, 6)
        means = (step @ rows["mean"][:, :, None])[:, :, 0]
        return means, step @ rows["covariance"] @ step.swapaxes(1, 2) + noise


def _measurement_noise(points: Array, sizes: Array, doubts: Array) -> Array:
    """The depth errs along the ray, and the box across it."""
    along = points * np.hypot(_MIN_ERROR / points[:, 2:] + _DEPTH_ERROR, doubts[:, None])
    noise: Array = along[:, :, None] * along[:, None]
    noise[:, [0, 1], [0, 1]] += (_MIN_ERROR + _BOX_ERROR * sizes) ** 2
    return noise


def _bias(rays: Array, sizes: Array, lasting: Array) -> Array:
    along, across = rays * lasting[:, None], _FOOT_ERROR * sizes.min(axis=1) * (lasting > 0)
    result: Array = along[:, :, None] * along[:, None] + across[:, None, None] ** 2 * _I3
    return result


def _corrected(
    means: Array, covariances: Array, errors: Array, noise: Array
) -> tuple[Array, Array]:
    errors = errors[:, :, None]
    surprise = errors.swapaxes(1, 2) @ np.linalg.solve(covariances[:, :3, :3] + noise, errors)
    # A camera that starts to turn moves everything at once; the past then counts for less.
    covariances = covariances * np.maximum(surprise / _SWERVE, 1)
    gains = np.linalg.solve(covariances[:, :3, :3] + noise, covariances[:, :3]).swapaxes(1, 2)
    covariances = covariances - gains @ covariances[:, :3]
    return means + (gains @ errors)[:, :, 0], (covariances + covariances.swapaxes(1, 2)) / 2


def _new_rows(points: Array, sizes: Array, noise: Array) -> Array:
    rows = np.zeros(len(points), _ROW)
    rows["mean"][:, :3], rows["size"] = points, sizes
    rows["covariance"][:, :3, :3] = noise
    rows["covariance"][:, 3:, 3:] = _FIRST_SPEED_SPREAD**2 * _I3
    return rows

"""Which way a camera's frame points, and how boxes stand in the frame of the results."""

import math
from typing import NamedTuple

import numpy as np

from hat_tracker_ros.tracking.boxes import Array

# The optical axes (x right, y down, z ahead) in a body frame (x ahead, y left, z up): REP 103.
OPTICAL_IN_BODY = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])
_MIN_UP = 0.25  # a body frame may be pitched by 75 degrees
_SAME_PLACE, _SAME_ANGLE = 0.005, 0.01  # metres and radians


def rotation_matrix(quaternion: tuple[float, ...]) -> Array:
    """From a unit x, y, z, w. Importing SciPy's would add 0.2 s to every start."""
    x, y, z, w = quaternion
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    result: Array = np.eye(3) + 2 * (w * cross + cross @ cross)
    return result


def is_optical_name(frame_id: str) -> bool:
    return "optical" in frame_id.lower()


def is_body_frame(frame_id: str, rotation: Array | None) -> bool:
    """`rotation` is the frame's in one whose z is up, if that is known."""
    if is_optical_name(frame_id):
        return False
    if rotation is None:
        return "link" in frame_id.lower()
    # An optical frame that looks up has its z up too, but then its y is not level.
    _, y_up, z_up = rotation[2]
    return bool(z_up > _MIN_UP and abs(y_up) < z_up / 2)


def is_one_view(rotation: Array, translation: Array) -> bool:
    """Whether two frames so related are one camera's, with optical or body axes."""
    turns = (np.eye(3), OPTICAL_IN_BODY, OPTICAL_IN_BODY.T)
    is_parallel = any(np.abs(rotation - turn).max() < _SAME_ANGLE for turn in turns)
    return is_parallel and bool(np.linalg.norm(translation) < _SAME_PLACE)


class BoxAxes(NamedTuple):
    """By default those of the optical frame."""

    orientation: tuple[float, ...] = (0.0, 0.0, 0.0, 1.0)  # x, y, z, w
    sides: tuple[int, ...] = (0, 1, 2)  # which of the image's width, height and depth each is
    up: tuple[float, ...] = (0.0, -1.0, 0.0)

    @classmethod
    def of(cls, rotation: Array, is_z_up: bool) -> "BoxAxes":
        """`rotation` is the optical frame's. Where z is up, boxes stand upright and face it."""
        if not is_z_up:
            return cls()
        lies_on_side = abs(rotation[2, 0]) > max(abs(rotation[2, 1]), _MIN_UP)
        across, along = (1, 0) if lies_on_side else (0, 1)
        # From the image's level axis, which is defined even where the camera looks straight down.
        x, y = rotation[:2, across] * (-1 if rotation[2, along] * (1 - 2 * across) > _MIN_UP else 1)
        half_yaw = math.atan2(x, -y) / 2
        orientation = (0.0, 0.0, math.sin(half_yaw), math.cos(half_yaw))
        return cls(orientation, (2, across, along), (0.0, 0.0, 1.0))

"""Tracks' footprints as `sensor_msgs/PointCloud2`, for a costmap's obstacle layer."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from hat_tracker_ros.frame import Result
from hat_tracker_ros.spatial.positions import Located
from hat_tracker_ros.tracking import TrackState
from hat_tracker_ros.tracking.boxes import Array

CELL = 0.05  # metres; a costmap's usual resolution
MIN_SIDE, MAX_POINTS = 0.2, 256  # of one footprint
CLEARED_RADIUS = 6.0  # metres


def footprints(result: Result) -> Array:
    """The outline of each 3D box from above, as an ellipse at the height of its centre."""
    located = result.located
    assert located
    rows = located.positions.known & (result.states.states != TrackState.ENDED)
    sizes = np.maximum(located.positions.sizes[rows], MIN_SIDE)
    widths = sizes[:, int(bool(result.frame.rotation % 180))]
    away = located.level_offsets()[rows]
    away /= np.maximum(np.linalg.norm(away, axis=1, keepdims=True), 1e-9)
    axes = np.cross(located.axes.up, away) * widths[:, None], away * sizes.min(axis=1)[:, None]
    count = min(math.ceil(math.pi * widths.max(initial=0) / CELL), MAX_POINTS)
    outlines = _circle(count) @ np.stack(axes, axis=1) / 2
    result_points: Array = outlines + located.positions.means[rows, None, :3]
    return result_points.reshape(-1, 3)


def clearing_ring(located: Located) -> Array:
    """A costmap forgets an obstacle only when a ray passes it. These rays pass every cell."""
    level = np.eye(3)[np.array(located.axes.up) == 0]
    count = math.ceil(4 * math.pi * CLEARED_RADIUS / CELL)
    result: Array = located.camera + CLEARED_RADIUS * _circle(count) @ level
    return result


def point_cloud(sensor: Any, header: Any, points: Array, as_bytes: Callable[[Array], Any]) -> Any:
    fields = [
        sensor.PointField(name=name, offset=4 * index, datatype=sensor.PointField.FLOAT32, count=1)
        for index, name in enumerate("xyz")
    ]
    layout = {"height": 1, "width": len(points), "point_step": 12, "row_step": 12 * len(points)}
    cloud = sensor.PointCloud2(header=header, fields=fields, is_dense=True, **layout)
    cloud.data = as_bytes(points.astype("<f4").ravel().view(np.uint8))
    return cloud


def _circle(count: int) -> Array:
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.column_stack([np.cos(angles), np.sin(angles)])

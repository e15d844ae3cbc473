"""Tracks in metres to `vision_msgs/Detection3DArray` and to `hat_tracker_ros/Track`'s fields."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hat_tracker_ros.frame import Result
from hat_tracker_ros.spatial.positions import Located, Positions
from hat_tracker_ros.tracking.boxes import Array

_UNKNOWN_ANGLE = np.pi**2 / 3  # the variance of one that may be anything


def orientation_of(geometry: Any, located: Located) -> Any:
    return geometry.Quaternion(**dict(zip("xyzw", located.axes.orientation, strict=True)))


def box_sizes(located: Located) -> Array:
    """A camera cannot see how thick an object is, so that is taken to be its shorter side."""
    sizes = located.positions.sizes
    return np.column_stack([sizes, sizes.min(axis=1)])[:, located.axes.sides]


def position_fields(geometry: Any, positions: Positions) -> list[dict[str, Any]]:
    """For each row, the fields of a Track that need depth."""
    columns = (
        positions.known.tolist(),
        positions.means.tolist(),
        positions.covariances[:, :3, :3].reshape(-1, 9),
        positions.covariances[:, 3:, 3:].reshape(-1, 9),
        positions.seconds_since_depth.tolist(),
    )
    return [
        {
            "has_position": True,
            "position": geometry.Point(x=x, y=y, z=z),
            "position_covariance": of_position,
            "velocity": geometry.Vector3(x=vx, y=vy, z=vz),
            "velocity_covariance": of_velocity,
            "time_since_depth": seconds,
        }
        if is_known
        else {}
        for is_known, (x, y, z, vx, vy, vz), of_position, of_velocity, seconds in zip(
            *columns, strict=True
        )
    ]


def detection_3d_array(
    vision: Any,
    geometry: Any,
    header: Any,
    result: Result,
    class_names: Sequence[str],
    spare: list[Any],
) -> Any:
    """The tracks whose depth was measured in this frame, written into `spare` detections."""
    states, located = result.states, result.located
    assert located and located.measured is not None
    rows, positions = located.measured, located.positions
    orientation = orientation_of(geometry, located)
    covariances = positions.covariances[rows]
    covariances[:, 3:], covariances[:, :, 3:] = 0, _UNKNOWN_ANGLE * np.eye(6)[:, 3:]
    columns = (
        states.ids[rows].tolist(),
        states.class_ids[rows].tolist(),
        states.scores[rows].tolist(),
        positions.means[rows, :3].tolist(),
        box_sizes(located)[rows].tolist(),
        covariances.reshape(-1, 36),
    )
    spare += [_blank_detection(vision, geometry) for _ in range(len(covariances) - len(spare))]
    detections = spare[: len(covariances)]
    for detection, track_id, class_id, score, centre, size, covariance in zip(
        detections, *columns, strict=True
    ):
        best, box = detection.results[0], detection.bbox
        detection.header, detection.id = header, str(track_id)
        best.hypothesis.class_id, best.hypothesis.score = class_names[class_id], score
        best.pose.covariance, box.center.orientation = covariance, orientation
        position, sides = box.center.position, box.size
        position.x, position.y, position.z = centre
        sides.x, sides.y, sides.z = size
    return vision.Detection3DArray(header=header, detections=detections)


def _blank_detection(vision: Any, geometry: Any) -> Any:
    box = vision.BoundingBox3D()
    result = vision.ObjectHypothesisWithPose(pose=geometry.PoseWithCovariance(pose=box.center))
    return vision.Detection3D(results=[result], bbox=box)

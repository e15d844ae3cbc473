"""The target to `hat_tracker_ros/Target` and `geometry_msgs/PoseStamped`."""

import math
from typing import Any

import numpy as np

from hat_tracker_ros.frame import Result
from hat_tracker_ros.messages.tracks import Package, bounding_boxes


def located_row(result: Result) -> int | None:
    """The target's row, if it is surely in view and has a position."""
    if result.target.box is None or not result.located:
        return None
    rows = np.flatnonzero((result.states.ids == result.target.id) & result.located.positions.known)
    return int(rows[0]) if len(rows) else None


def target_message(package: Package, header: Any, result: Result, camera: str) -> Any:
    target, located, geometry = result.target, result.located, package("geometry_msgs")
    message = package("hat_tracker_ros").Target(
        header=header,
        camera=camera,
        state=int(target.state),
        id=target.id or 0,
        confidence=target.confidence,
        reason=target.reason,
    )
    if target.box is not None:
        (message.box,) = bounding_boxes(package("vision_msgs"), target.box[None])
    if math.isfinite(result.bearing):
        message.has_bearing, message.bearing = True, result.bearing
    if located and (row := located_row(result)) is not None:
        x, y, z, vx, vy, vz = located.positions.means[row].tolist()
        message.has_position, message.position_frame_id = True, located.frame_id
        message.position = geometry.Point(x=x, y=y, z=z)
        message.position_covariance = located.positions.covariances[row, :3, :3].ravel()
        message.velocity = geometry.Vector3(x=vx, y=vy, z=vz)
        message.range = float(np.linalg.norm(located.level_offsets()[row]))
    return message


def target_poses(geometry: Any, header: Any, result: Result) -> list[Any]:
    """One or none. Its x points away from the camera and its z up, as a robot would arrive."""
    if not (located := result.located) or (row := located_row(result)) is None:
        return []
    dx, dy, dz = located.level_offsets()[row].tolist()
    is_z_up = bool(located.axes.up[2])
    half_yaw = (math.atan2(dy, dx) if is_z_up else math.atan2(-dx, dz)) / 2
    sine, cosine = math.sin(half_yaw), math.cos(half_yaw)
    less, more = (cosine - sine) / 2, (cosine + sine) / 2  # the same turn, in optical axes
    turn = (0.0, 0.0, sine, cosine) if is_z_up else (less, -more, more, less)
    position = dict(zip("xyz", located.positions.means[row, :3].tolist(), strict=True))
    pose = geometry.Pose(
        position=geometry.Point(**position),
        orientation=geometry.Quaternion(**dict(zip("xyzw", turn, strict=True))),
    )
    return [geometry.PoseStamped(header=header, pose=pose)]

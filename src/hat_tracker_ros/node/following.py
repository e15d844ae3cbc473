"""Requests to follow somebody: the service, and a point that is clicked in RViz."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.frame import Result
from hat_tracker_ros.node.camera import Camera
from hat_tracker_ros.node.transforms import Transforms
from hat_tracker_ros.stream import choice
from hat_tracker_ros.stream.calibration import as_pose
from hat_tracker_ros.tracking.boxes import Array


def follow_request(cameras: Sequence[Camera], request: Any) -> tuple[int, str]:
    """Act on a Follow request. Return the target's ID, and what to say."""
    ways = [name for name in ("id", "pixel", "nearest") if getattr(request, name)]
    names = [camera.topics.name for camera in cameras]
    if len(ways) > 1:
        raise InputError(f"give one of id, pixel and nearest, got {' and '.join(ways)}")
    if request.camera and request.camera not in names:
        raise InputError(f"there is no camera {request.camera!r}; cameras.names is {names}")
    if not ways:
        cameras[0].engine.tracker.follow(None)
        return 0, "let go"
    cameras = [camera for camera in cameras if request.camera in ("", camera.topics.name)]
    if request.id:
        return _lock(cameras, request.id)
    results = _latest(cameras)
    if request.nearest:
        return _lock(cameras, choice.nearest_person(results, cameras[0].engine.class_names))
    if len(request.pixel) != 2:
        raise InputError(f"pixel must be x and y, got {list(request.pixel)}")
    if len(cameras) > 1:
        raise InputError(f"a pixel needs its camera, one of {names}")
    return _lock(cameras, choice.at_pixel(results[0].tracks, *request.pixel))


def follow_point(
    cameras: Sequence[Camera], clicked: Any, transforms: Transforms
) -> tuple[int, str]:
    if not (results := [result for result in _latest(cameras) if result.located]):
        raise InputError("tracks have no positions; give depth, or camera_info and a target_frame")
    points = [_in_frame_of(result, clicked, transforms) for result in results]
    return _lock(cameras, choice.at_point(results, points))


def _in_frame_of(result: Result, clicked: Any, transforms: Transforms) -> Array:
    assert result.located
    point = np.array([clicked.point.x, clicked.point.y, clicked.point.z])
    if clicked.header.frame_id.lstrip("/") == result.located.frame_id.lstrip("/"):
        return point
    clicked.header.stamp = type(clicked.header.stamp)()  # to tf, the latest
    rotation, shift = as_pose(transforms.lookup(result.located.frame_id, clicked.header))
    moved: Array = rotation @ point + shift
    return moved


def _latest(cameras: Sequence[Camera]) -> list[Result]:
    if not (results := [result for camera in cameras if (result := camera.latest)]):
        raise InputError("no frames are coming; /diagnostics says why")
    return results


def _lock(cameras: Sequence[Camera], track_id: int) -> tuple[int, str]:
    """In the camera that has seen it last."""

    def unseen_for(camera: Camera) -> float:
        states = camera.engine.tracker.states()
        return float(states.seconds_since_seen[states.ids == track_id].min(initial=np.inf))

    camera = min(cameras, key=unseen_for)
    camera.engine.tracker.follow(track_id)
    lack = camera.explain_no_position()
    return track_id, f"following {track_id}" + (f", but with no pose: {lack}" if lack else "")

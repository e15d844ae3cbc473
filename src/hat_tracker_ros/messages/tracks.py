"""Tracks to `vision_msgs/Detection2DArray` and `hat_tracker_ros/TrackArray`.

Values go through `tolist()`: rclpy sends a NumPy scalar in a float64 field as garbage.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hat_tracker_ros.frame import Result
from hat_tracker_ros.messages.tracks_3d import position_fields
from hat_tracker_ros.tracking import Tracks
from hat_tracker_ros.tracking.boxes import Array, centres, sizes

Package = Callable[[str], Any]  # gives the message classes of a ROS package


def detection_array(package: Package, header: Any, tracks: Tracks, names: Sequence[str]) -> Any:
    vision, detections = package("vision_msgs"), []
    columns = (column.tolist() for column in (tracks.ids, tracks.class_ids, tracks.scores))
    for key, class_id, score, box in zip(
        *columns, bounding_boxes(vision, tracks.boxes), strict=True
    ):
        hypothesis = vision.ObjectHypothesis(class_id=names[class_id], score=score)
        results = [vision.ObjectHypothesisWithPose(hypothesis=hypothesis)]
        detections.append(vision.Detection2D(header=header, results=results, bbox=box, id=str(key)))
    return vision.Detection2DArray(header=header, detections=detections)


def track_array(package: Package, header: Any, result: Result, names: Sequence[str]) -> Any:
    vision, own = package("vision_msgs"), package("hat_tracker_ros")
    states, located = result.states, result.located
    columns = {
        "id": states.ids.tolist(),
        "state": states.states.tolist(),
        "class_id": [names[class_id] for class_id in states.class_ids.tolist()],
        "score": states.scores.tolist(),
        "box": bounding_boxes(vision, states.boxes),
        "predicted_box": bounding_boxes(vision, states.predicted_boxes),
        "velocity_x": states.velocities[:, 0].tolist(),
        "velocity_y": states.velocities[:, 1].tolist(),
        "age": states.ages.tolist(),
        "time_since_seen": states.seconds_since_seen.tolist(),
    }
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    if located:
        in_metres = position_fields(package("geometry_msgs"), located.positions)
        rows = [row | more for row, more in zip(rows, in_metres, strict=True)]
    tracks, frame_id = [own.Track(**row) for row in rows], located.frame_id if located else ""
    return own.TrackArray(header=header, tracks=tracks, position_frame_id=frame_id)


def track_events(package: Package, header: Any, result: Result, names: Sequence[str]) -> list[Any]:
    message = package("hat_tracker_ros").TrackEvent
    return [
        message(
            header=header,
            **event._asdict() | {"kind": int(event.kind), "class_id": names[event.class_id]},
        )
        for event in result.events
    ]


def bounding_boxes(vision: Any, boxes: Array) -> list[Any]:
    box, pose, point = vision.BoundingBox2D, vision.Pose2D, vision.Point2D
    return [
        box(center=pose(position=point(x=x, y=y), theta=0.0), size_x=width, size_y=height)
        for x, y, width, height in np.hstack([centres(boxes), sizes(boxes)]).tolist()
    ]

"""Tracks to `vision_msgs/Detection2DArray` and `hat_tracker_ros/TrackArray`.

Values go through `tolist()`: rclpy sends a NumPy scalar in a float64 field as garbage.
"""

from collections.abc import Sequence
from typing import Any

from hat_tracker_ros.tracking import Tracks, TrackStates
from hat_tracker_ros.tracking.boxes import Array, centres, sizes


class TrackMessages:
    """Builds messages from the classes in `vision` (vision_msgs) and `own` (this package's)."""

    def __init__(self, vision: Any, own: Any, class_names: Sequence[str]) -> None:
        self._vision = vision
        self._own = own
        self._class_names = class_names

    def detection_array(self, header: Any, tracks: Tracks) -> Any:
        vision = self._vision
        columns = (
            tracks.ids.tolist(),
            self._names(tracks.class_ids),
            tracks.scores.tolist(),
            self._boxes(tracks.boxes),
        )
        detections = []
        for track_id, name, score, box in zip(*columns, strict=True):
            hypothesis = vision.ObjectHypothesis(class_id=name, score=score)
            results = [vision.ObjectHypothesisWithPose(hypothesis=hypothesis)]
            detections.append(
                vision.Detection2D(header=header, results=results, bbox=box, id=str(track_id))
            )
        return vision.Detection2DArray(header=header, detections=detections)

    def track_array(self, header: Any, states: TrackStates) -> Any:
        columns = {
            "id": states.ids.tolist(),
            "state": states.states.tolist(),
            "class_id": self._names(states.class_ids),
            "score": states.scores.tolist(),
            "box": self._boxes(states.boxes),
            "predicted_box": self._boxes(states.predicted_boxes),
            "velocity_x": states.velocities[:, 0].tolist(),
            "velocity_y": states.velocities[:, 1].tolist(),
            "age": states.ages.tolist(),
            "time_since_seen": states.seconds_since_seen.tolist(),
        }
        rows = zip(*columns.values(), strict=True)
        tracks = [self._own.Track(**dict(zip(columns, row, strict=True))) for row in rows]
        return self._own.TrackArray(header=header, tracks=tracks)

    def _names(self, class_ids: Array) -> list[str]:
        return [self._class_names[class_id] for class_id in class_ids.tolist()]

    def _boxes(self, boxes: Array) -> list[Any]:
        vision = self._vision
        return [
            vision.BoundingBox2D(
                center=vision.Pose2D(position=vision.Point2D(x=x, y=y), theta=0.0),
                size_x=width,
                size_y=height,
            )
            for (x, y), (width, height) in zip(
                centres(boxes).tolist(), sizes(boxes).tolist(), strict=True
            )
        ]

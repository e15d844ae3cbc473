"""Tracks to `vision_msgs/Detection2DArray` and `hat_tracker_ros/TrackArray`.

Values go through `tolist()`: rclpy sends a NumPy scalar in a float64 field as garbage.
"""

from collections.abc import Sequence
from typing import Any

from hat_tracker_ros.messages.locator import Located
from hat_tracker_ros.messages.tracks_3d import detection_3d_array, position_fields
from hat_tracker_ros.tracking import Tracks, TrackStates
from hat_tracker_ros.tracking.boxes import Array, centres, sizes


class TrackMessages:
    """Builds messages from the classes in `vision` (vision_msgs) and `own` (this package's).

    Tracks in metres also need `geometry` (geometry_msgs).
    """

    def __init__(
        self, vision: Any, own: Any, class_names: Sequence[str], geometry: Any = None
    ) -> None:
        self._vision = vision
        self._own = own
        self._geometry = geometry
        self._spare: list[Any] = []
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

    def detection_3d_array(self, located: Located, reuse: bool = False) -> Any:
        """`reuse` overwrites the last message made so: rclpy's classes are slow to construct."""
        spare = self._spare if reuse else []
        return detection_3d_array(self._vision, self._geometry, located, self._class_names, spare)

    def track_array(self, header: Any, states: TrackStates, located: Located | None = None) -> Any:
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
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        if located:
            for row, more in zip(
                rows, position_fields(self._geometry, located.positions), strict=True
            ):
                row.update(more)
        tracks = [self._own.Track(**row) for row in rows]
        frame_id = located.frame_id if located else ""
        return self._own.TrackArray(header=header, tracks=tracks, position_frame_id=frame_id)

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

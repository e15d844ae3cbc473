"""From one camera's results to the messages of its topics."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hat_tracker_ros.frame import Result
from hat_tracker_ros.messages.markers import Markers
from hat_tracker_ros.messages.obstacles import clearing_ring, footprints, point_cloud
from hat_tracker_ros.messages.target import target_message, target_poses
from hat_tracker_ros.messages.tracks import Package, detection_array, track_array, track_events
from hat_tracker_ros.messages.tracks_3d import detection_3d_array
from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.vision.drawing import Overlay

# The package and type of each.
TOPICS = {
    "tracks": ("vision_msgs", "Detection2DArray"),
    "events": ("hat_tracker_ros", "TrackEvent"),
    "track_states": ("hat_tracker_ros", "TrackArray"),
    "tracks_3d": ("vision_msgs", "Detection3DArray"),
    "markers": ("visualization_msgs", "MarkerArray"),
    "overlay": ("sensor_msgs", "Image"),
    "obstacles": ("sensor_msgs", "PointCloud2"),
    "obstacles_clearing": ("sensor_msgs", "PointCloud2"),
}
# A node has one of each of these, however many cameras it has.
TARGET_TOPICS = {
    "target": ("hat_tracker_ros", "Target"),
    "target_pose": ("geometry_msgs", "PoseStamped"),
}
SETTINGS_TOPIC = "/hat_tracker/settings"  # in the command's bags alone
# These go out once a frame's depth is known.
METRIC_TOPICS = ("tracks_3d", "markers", "obstacles", "obstacles_clearing")


class ResultMessages:
    """A message is valid until the next of its topic is built."""

    def __init__(
        self,
        package: Package,
        class_names: Sequence[str],
        image_message: Callable[[Any, Array], Any],
        as_bytes: Callable[[Array], Any] = np.asarray,
        camera: str = "",
    ) -> None:
        """`image_message` takes a header and BGR pixels. `as_bytes` fills a `uint8[]` field."""
        self._as_bytes, self._camera = as_bytes, camera
        self._package, self._class_names, self._image_message = package, class_names, image_message
        self._overlay, self.markers = Overlay(), Markers(package)
        self._spare: list[Any] = []  # rclpy's classes are slow to construct

    def header(self, result: Result, topic: str) -> Any:
        given, located, package = result.frame.header, result.located, self._package
        stamp = package("builtin_interfaces").Time(sec=given.stamp.sec, nanosec=given.stamp.nanosec)
        in_metres = located and topic in (*METRIC_TOPICS, "target_pose") and located.frame_id
        return package("std_msgs").Header(stamp=stamp, frame_id=in_metres or given.frame_id)

    def build(self, topic: str, result: Result) -> list[Any]:
        """The result's messages on that topic."""
        located, names, package = result.located, self._class_names, self._package
        header = self.header(result, topic)
        match topic:
            case "tracks":
                return [detection_array(package, header, result.tracks, names)]
            case "events":
                return track_events(package, header, result, names)
            case "track_states":
                return [track_array(package, header, result, names)]
            case "tracks_3d" if located and located.measured is not None:
                packages = package("vision_msgs"), package("geometry_msgs")
                return [detection_3d_array(*packages, header, result, names, self._spare)]
            case "markers" if located:
                return [self.markers.draw(header, result, names)]
            case "obstacles" | "obstacles_clearing" if located and located.measured is not None:
                points = footprints(result) if topic == "obstacles" else clearing_ring(located)
                return [point_cloud(package("sensor_msgs"), header, points, self._as_bytes)]
            case "target":
                return [target_message(package, header, result, self._camera)]
            case "target_pose":
                return target_poses(package("geometry_msgs"), header, result)
            case "overlay" if result.frame.canvas is not None:
                return [self._image_message(header, self._overlay.draw_result(result, names))]
        return []

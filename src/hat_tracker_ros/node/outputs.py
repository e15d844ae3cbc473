"""One camera's result topics. A method builds its messages, and yields what publishes each."""

import array
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import builtin_interfaces.msg
import geometry_msgs.msg
import std_msgs.msg
import visualization_msgs.msg
from rclpy.node import Node
from sensor_msgs.msg import Image

import hat_tracker_ros.msg
import vision_msgs.msg
from hat_tracker_ros.messages.locator import Located
from hat_tracker_ros.messages.markers import Markers
from hat_tracker_ros.messages.processor import Result
from hat_tracker_ros.messages.stamps import stamp_seconds
from hat_tracker_ros.messages.tracks import TrackMessages
from hat_tracker_ros.node.topics import under
from hat_tracker_ros.tracking import Tracks, TrackStates
from hat_tracker_ros.vision.drawing import Overlay

Publications = Iterator[Callable[[], None]]

_TOPICS = {
    "tracks": (vision_msgs.msg.Detection2DArray, 10),
    "track_states": (hat_tracker_ros.msg.TrackArray, 10),
    "tracks_3d": (vision_msgs.msg.Detection3DArray, 10),
    "markers": (visualization_msgs.msg.MarkerArray, 10),
    "overlay": (Image, 1),
}
_new_markers = partial(
    Markers, visualization_msgs.msg, geometry_msgs.msg, std_msgs.msg, builtin_interfaces.msg
)


class Outputs:
    """All but `tracks` are built only while subscribed."""

    def __init__(self, node: Node, camera: str) -> None:
        self._node = node
        self._publishers = {
            name: node.create_publisher(kind, f"~/{under(camera, name)}", depth)
            for name, (kind, depth) in _TOPICS.items()
        }
        self.topic: str = self._publishers["tracks"].topic_name

    def start(self, class_names: Sequence[str]) -> None:
        """Once the models, and so the classes, are known."""
        self._class_names = class_names
        self._messages = TrackMessages(
            vision_msgs.msg, hat_tracker_ros.msg, class_names, geometry_msgs.msg
        )
        self._overlay, self._markers = Overlay(), _new_markers()

    def close(self) -> None:
        for publisher in self._publishers.values():
            self._node.destroy_publisher(publisher)

    def remove_markers(self) -> None:
        self._markers = _new_markers()
        self._publishers["markers"].publish(self._markers.remove_all())

    def tracks(self, header: Any, tracks: Tracks) -> Publications:
        message = self._messages.detection_array(header, tracks)
        yield partial(self._publishers["tracks"].publish, message)

    def states(
        self, header: Any, states: Callable[[], TrackStates], located: Located | None = None
    ) -> Publications:
        return self._if_heard(
            "track_states", lambda: self._messages.track_array(header, states(), located)
        )

    def in_metres(self, located: Located) -> Publications:
        if located.measured is not None:
            yield from self._if_heard(
                "tracks_3d", lambda: self._messages.detection_3d_array(located, reuse=True)
            )
        yield from self._if_heard("markers", lambda: self._markers.draw(located, self._class_names))

    def overlay(self, header: Any, result: Result) -> Publications:
        if result.image is not None:
            yield from self._if_heard("overlay", lambda: self._draw(header, result))

    def _if_heard(self, name: str, build: Callable[[], Any]) -> Publications:
        if self._publishers[name].get_subscription_count():
            yield partial(self._publishers[name].publish, build())

    def _draw(self, header: Any, result: Result) -> Image:
        assert result.image is not None
        tracks, stamp = result.tracks, stamp_seconds(header)
        names = [self._class_names[class_id] for class_id in tracks.class_ids]
        drawn = self._overlay.draw(result.image, stamp, tracks.ids, tracks.boxes, names)
        height, width = drawn.shape[:2]
        image = Image(header=header, height=height, width=width, encoding="bgr8", step=3 * width)
        image.data = array.array("B", drawn.tobytes())  # plain bytes are checked one by one
        return image

"""The node's result topics."""

import array
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import Image

import hat_tracker_ros.msg
import vision_msgs.msg
from hat_tracker_ros.messages.processor import Result
from hat_tracker_ros.messages.stamps import stamp_seconds
from hat_tracker_ros.messages.tracks import TrackMessages
from hat_tracker_ros.pipeline import Pipeline
from hat_tracker_ros.vision.drawing import Overlay

_DEPTH = 10


class Outputs:
    def __init__(self, node: Node) -> None:
        self._tracks = node.create_publisher(vision_msgs.msg.Detection2DArray, "~/tracks", _DEPTH)
        self._states = node.create_publisher(
            hat_tracker_ros.msg.TrackArray, "~/track_states", _DEPTH
        )
        self._pictures = node.create_publisher(Image, "~/overlay", 1)
        self._overlay = Overlay()
        self.topic: str = self._tracks.topic_name

    def prepare(
        self, header: Any, result: Result, pipeline: Pipeline
    ) -> Iterator[Callable[[], None]]:
        """Build the messages one by one, the most urgent first; yield what publishes each."""
        messages = TrackMessages(vision_msgs.msg, hat_tracker_ros.msg, pipeline.class_names)
        tracks = result.tracks
        yield partial(self._tracks.publish, messages.detection_array(header, tracks))
        if self._states.get_subscription_count():
            states = messages.track_array(header, pipeline.tracker.states())
            yield partial(self._states.publish, states)
        if result.image is not None and self._pictures.get_subscription_count():
            names = [pipeline.class_names[class_id] for class_id in tracks.class_ids]
            stamp = stamp_seconds(header)
            drawn = self._overlay.draw(result.image, stamp, tracks.ids, tracks.boxes, names)
            height, width = drawn.shape[:2]
            image = Image(
                header=header, height=height, width=width, encoding="bgr8", step=3 * width
            )
            image.data = array.array("B", drawn.tobytes())  # plain bytes are checked one by one
            yield partial(self._pictures.publish, image)

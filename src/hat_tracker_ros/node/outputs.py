"""One camera's publishers."""

import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import Image

from hat_tracker_ros.frame import Result
from hat_tracker_ros.limits import MAX_TRACKS
from hat_tracker_ros.messages.markers import Markers
from hat_tracker_ros.messages.obstacles import point_cloud
from hat_tracker_ros.messages.topics import TOPICS, ResultMessages
from hat_tracker_ros.node.topics import under
from hat_tracker_ros.tracking.boxes import Array

_QUEUES = {"overlay": 1, "events": MAX_TRACKS}  # one frame can have an event for every track


class Outputs:
    def __init__(self, node: Node, camera: str) -> None:
        self._node, self._camera = node, camera
        self._publishers = {
            name: node.create_publisher(
                getattr(message_package(package), kind),
                f"~/{under(camera, name)}",
                _QUEUES.get(name, 10),
            )
            for name, (package, kind) in TOPICS.items()
        }
        self.topic: str = self._publishers["tracks"].topic_name

    def start(self, class_names: Sequence[str]) -> None:
        """Once the models, and so the classes, are known."""
        self.messages = ResultMessages(
            message_package, class_names, _image_message, _as_bytes, self._camera
        )

    def close(self) -> None:
        for publisher in self._publishers.values():
            self._node.destroy_publisher(publisher)

    def end_all(self, held: Result) -> None:
        """Tell subscribers that the tracks of the latest result have ended."""
        states, events = held.states.ended("reset")
        ended = Result(held.frame, held.tracks[:0], states, events=[*held.events, *events])
        for publish in self.publications(ended, ("tracks", "events", "track_states")):
            publish()
        if held.located:
            header = self.messages.header(held, "tracks_3d")
            empty = message_package("vision_msgs").Detection3DArray(header=header)
            self._publishers["tracks_3d"].publish(empty)
            cloud = point_cloud(message_package("sensor_msgs"), header, np.zeros((0, 3)), _as_bytes)
            self._publishers["obstacles"].publish(cloud)

    def remove_markers(self) -> None:
        self.messages.markers = Markers(message_package)
        self._publishers["markers"].publish(self.messages.markers.remove_all())

    def publications(self, result: Result, topics: Iterable[str]) -> Iterator[Callable[[], None]]:
        """Build each message, and yield what publishes it. Only `tracks` is built unheard."""
        for topic in topics:
            publisher = self._publishers[topic]
            is_wanted = topic == "tracks" or publisher.get_subscription_count()
            for message in self.messages.build(topic, result) if is_wanted else ():
                yield partial(publisher.publish, message)


@cache
def message_package(name: str) -> Any:
    return import_module(f"{name}.msg")


def _image_message(header: Any, bgr: Array) -> Image:
    height, width = bgr.shape[:2]
    image = Image(header=header, height=height, width=width, encoding="bgr8", step=3 * width)
    image.data = _as_bytes(bgr)
    return image


def _as_bytes(values: Array) -> Any:
    return array.array("B", values.tobytes())  # plain bytes are checked one by one

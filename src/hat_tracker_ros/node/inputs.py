"""One camera's subscriptions, as one stream of frames."""

import time
from collections.abc import Callable, Iterable
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from hat_tracker_ros.messages.pairing import Pair, Pairing
from hat_tracker_ros.node.subscription import FittedSubscription, SubscriptionGroup
from hat_tracker_ros.node.topics import COMPRESSED_SUFFIX, CameraTopics, published_topics
from vision_msgs.msg import Detection2DArray

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")


class Inputs(SubscriptionGroup):
    def __init__(
        self,
        node: Node,
        topics: CameraTopics,
        reliability: str,
        on_frame: Callable[[Any | None, Any | None], None],
    ) -> None:
        """`on_frame` takes an image and detections, either of which may be None."""
        self._on_frame = on_frame
        self._has_detections = bool(topics.detections)
        self._pairing = Pairing() if topics.image and topics.detections else None
        wanted: list[tuple[type, str, Callable[[Any], None]]] = []
        if topics.detections:
            wanted.append((Detection2DArray, topics.detections, self._on_detections))
        if topics.image:
            is_compressed = node.resolve_topic_name(topics.image).endswith(COMPRESSED_SUFFIX)
            wanted.append(
                (CompressedImage if is_compressed else Image, topics.image, self._on_image)
            )
        subscriptions = [FittedSubscription(node, *one, reliability) for one in wanted]
        super().__init__(node, subscriptions, self._release)

    @property
    def reliability(self) -> str:
        return str(self._subscriptions[0].reliability.name).lower()

    def explain_silence(self) -> str:
        topic = self.topics[0]
        what, argument, types = "images", "image", list(IMAGE_TYPES)
        if self._has_detections:
            what, argument, types = "detections", "detections", ["vision_msgs/msg/Detection2DArray"]
        published = published_topics(self._node, *types)
        found = f"{argument} topics now: {', '.join(published) or 'none'}"
        if self._subscriptions[0].is_refused():
            advice = "its publisher is best effort: set node.reliability to auto"
        elif topic in published:
            advice = "it has a publisher: check that it runs, and see docs/node.md on large images"
        elif topic + COMPRESSED_SUFFIX in published:
            advice = "only its compressed form is published: set compressed:=true"
        else:
            advice = f"start its publisher or set {argument}:=TOPIC"
        return f"no {what} on {topic}; {advice} ({found})"

    def explain_unpaired(self) -> str | None:
        miss = self._pairing.miss if self._pairing else None
        if miss is None:
            return None
        cause = "has come" if miss == float("inf") else f"has their stamp (off by {miss:.3f} s)"
        return (
            f"tracking detections without appearance: no image on {self.topics[-1]} {cause}; "
            "check that topic, and that the detector copies the image's header"
        )

    def _on_image(self, image: Any) -> None:
        if self._pairing:
            self._pass_on(self._pairing.add_image(image, time.monotonic()))
        else:
            self._on_frame(image, None)

    def _on_detections(self, detections: Any) -> None:
        if self._pairing:
            self._pass_on(self._pairing.add_detections(detections, time.monotonic()))
        else:
            self._on_frame(None, detections)

    def _release(self) -> None:
        if self._pairing:
            self._pass_on(self._pairing.release(time.monotonic()))

    def _pass_on(self, pairs: Iterable[Pair]) -> None:
        for pair in pairs:
            self._on_frame(*pair)

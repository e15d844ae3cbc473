"""The node's subscriptions, as one stream of frames."""

import time
from collections.abc import Callable, Iterable
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from hat_tracker_ros.config import NodeConfig
from hat_tracker_ros.messages.pairing import Pair, Pairing
from hat_tracker_ros.node.subscription import FittedSubscription
from vision_msgs.msg import Detection2DArray

_CHECK_SECONDS = 0.1
_SUFFIX = "/compressed"
_IMAGE_TYPES = {"sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"}
_DETECTION_TYPES = {"vision_msgs/msg/Detection2DArray"}


def chosen_inputs(node: Node, config: NodeConfig) -> tuple[bool, bool]:
    """Whether the node takes images, and whether it takes detections."""
    if config.inputs != "auto":
        return config.inputs != "detections", config.inputs != "image"
    image, detections = (
        node.resolve_topic_name(name) != node.resolve_topic_name(name, only_expand=True)
        for name in ("image", "detections")
    )
    return image or not detections, detections


class Inputs:
    def __init__(
        self, node: Node, config: NodeConfig, on_frame: Callable[[Any | None, Any | None], None]
    ) -> None:
        """`on_frame` takes an image and detections, either of which may be None."""
        self._node = node
        self._on_frame = on_frame
        images, self._has_detections = chosen_inputs(node, config)
        self._pairing = Pairing() if images and self._has_detections else None
        wanted: list[tuple[type, str, Callable[[Any], None]]] = []
        if self._has_detections:
            wanted.append((Detection2DArray, "detections", self._on_detections))
        if images:
            # Remapping `image` does not remap `image/compressed`.
            topic = node.resolve_topic_name("image")
            if config.compressed or topic.endswith(_SUFFIX):
                name = topic.removesuffix(_SUFFIX) + _SUFFIX
                wanted.append((CompressedImage, name, self._on_image))
            else:
                wanted.append((Image, "image", self._on_image))
        self._subscriptions = [FittedSubscription(node, *one, config.reliability) for one in wanted]
        self.topics = [subscription.topic for subscription in self._subscriptions]
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._timer = node.create_timer(_CHECK_SECONDS, self._check, clock=steady)

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        for subscription in self._subscriptions:
            subscription.close()

    @property
    def reliability(self) -> str:
        return str(self._subscriptions[0].reliability.name).lower()

    def explain_silence(self) -> str:
        topic = self.topics[0]
        what, argument, types = "images", "image", _IMAGE_TYPES
        if self._has_detections:
            what, argument, types = "detections", "detections", _DETECTION_TYPES
        published = [
            name
            for name, kinds in self._node.get_topic_names_and_types()
            if types & set(kinds) and self._node.count_publishers(name)
            if not name.startswith(f"{self._node.get_fully_qualified_name()}/")
        ]
        found = f"{argument} topics now: {', '.join(published) or 'none'}"
        if self._subscriptions[0].is_refused():
            advice = "its publisher is best effort: set node.reliability to auto"
        elif topic in published:
            advice = "it has a publisher: check that it runs, and see docs/node.md on large images"
        elif topic + _SUFFIX in published:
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

    def _check(self) -> None:
        for subscription in self._subscriptions:
            subscription.refit()
        if self._pairing:
            self._pass_on(self._pairing.release(time.monotonic()))

    def _pass_on(self, pairs: Iterable[Pair]) -> None:
        for pair in pairs:
            self._on_frame(*pair)

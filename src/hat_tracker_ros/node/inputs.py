"""One camera's subscriptions, and why nothing useful comes of them."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from hat_tracker_ros.node.subscription import FittedSubscription
from hat_tracker_ros.node.topics import COMPRESSED_SUFFIX, CameraTopics, published_topics
from vision_msgs.msg import Detection2DArray

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_CHECK_SECONDS = 0.1


class Subscriptions:
    """Keeps them fitted to their publishers, even while simulated time stands still."""

    def __init__(
        self,
        node: Node,
        topics: CameraTopics,
        reliability: str,
        optional: dict[str, str],
        on_message: Callable[[str, Any], None],
        on_tick: Callable[[], None],
    ) -> None:
        """`on_message` takes the kind of input, as `topics` names it, and the message.

        `optional` holds calibrations that need not exist, by kind.
        """
        self._node, self._on_tick = node, on_tick
        self._by_kind: dict[str, FittedSubscription] = {}
        for kind in ("detections", "image", "depth", "camera_info"):
            if kind not in optional and (name := getattr(topics, kind)):
                is_compressed = node.resolve_topic_name(name).endswith(
                    (COMPRESSED_SUFFIX, "/compressedDepth")
                )
                types = {"detections": Detection2DArray, "camera_info": CameraInfo}
                wanted = types.get(kind, CompressedImage if is_compressed else Image)
                self._by_kind[kind] = FittedSubscription(
                    node, wanted, name, partial(on_message, kind), reliability
                )
        self.topics = [subscription.topic for subscription in self._by_kind.values()]
        self._by_kind |= {
            kind: FittedSubscription(node, CameraInfo, name, partial(on_message, kind), reliability)
            for kind, name in optional.items()
            if name
        }
        self._leading = next(iter(self._by_kind.values()))
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._timer = node.create_timer(_CHECK_SECONDS, self._tick, clock=steady)

    @property
    def reliability(self) -> str:
        return str(self._leading.reliability.name).lower()

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        for subscription in self._by_kind.values():
            subscription.close()

    def explain_silence(self) -> str:
        topic = self.topics[0]
        what, argument, types = "images", "image", list(IMAGE_TYPES)
        if "detections" in self._by_kind:
            what, argument, types = "detections", "detections", ["vision_msgs/msg/Detection2DArray"]
        published = published_topics(self._node, *types)
        found = f"{argument} topics now: {', '.join(published) or 'none'}"
        if self._leading.is_refused():
            advice = "its publisher is best effort: set node.reliability to auto"
        elif topic in published and what == "detections":
            advice = "it has a publisher: check that it runs, and publishes on empty frames too"
        elif topic in published:
            advice = "it has a publisher: check that it runs, and see docs/node.md on large images"
        elif topic + COMPRESSED_SUFFIX in published:
            advice = "only its compressed form is published: set compressed:=true"
        else:
            advice = f"start its publisher or set {argument}:=TOPIC"
        return f"no {what} on {topic}; {advice} ({found})"

    def explain_unpaired(self, miss: float | None) -> str | None:
        if miss is None:
            return None
        cause = "has come" if miss == float("inf") else f"has their stamp (off by {miss:.3f} s)"
        return (
            f"tracking detections without appearance: no image on {self.topics[1]} {cause}; "
            "check that topic, and that the detector copies the image's header"
        )

    def explain_depth(self, problem: str) -> str:
        """Add the topics that could stand in for one that nobody publishes."""
        if (depth := self._by_kind.get("depth")) and depth.is_refused():
            return f"{problem} (its publisher is best effort: set node.reliability to auto)"
        for source, kind, types in (
            (depth, "image", IMAGE_TYPES),
            (self._by_kind["camera_info"], "camera_info", ("sensor_msgs/msg/CameraInfo",)),
        ):
            if source and source.topic not in (published := published_topics(self._node, *types)):
                return f"{problem} ({kind} topics now: {', '.join(published) or 'none'})"
        return problem

    def _tick(self) -> None:
        for subscription in self._by_kind.values():
            subscription.refit()
        self._on_tick()

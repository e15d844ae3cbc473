"""One camera's subscriptions to depth and its calibration."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from hat_tracker_ros.messages.depth import COMPRESSED_SUFFIX
from hat_tracker_ros.messages.locator import Locator
from hat_tracker_ros.node.inputs import IMAGE_TYPES
from hat_tracker_ros.node.subscription import FittedSubscription, SubscriptionGroup
from hat_tracker_ros.node.topics import CameraTopics, published_topics


class DepthInputs(SubscriptionGroup):
    def __init__(
        self,
        node: Node,
        topics: CameraTopics,
        reliability: str,
        locator: Locator,
        catch_up: Callable[[], object],
    ) -> None:
        """`catch_up` is called when a frame that waits in the locator may be ready."""
        self._locator, self._catch_up = locator, catch_up
        is_compressed = node.resolve_topic_name(topics.depth).endswith(COMPRESSED_SUFFIX)
        kind = CompressedImage if is_compressed else Image
        subscriptions = [
            FittedSubscription(node, kind, topics.depth, self._on_depth, reliability),
            FittedSubscription(
                node, CameraInfo, topics.camera_info, locator.add_camera_info, "auto", latched=True
            ),
        ]
        super().__init__(node, subscriptions, catch_up)

    def explain(self) -> str | None:
        """Why there is no 3D, with the topics that could stand in for one that nobody publishes."""
        problem = self._locator.problem
        if problem is None:
            return None
        if self._subscriptions[0].is_refused():
            return f"{problem} (its publisher is best effort: set node.reliability to auto)"
        kinds = {"image": IMAGE_TYPES, "camera_info": ("sensor_msgs/msg/CameraInfo",)}
        for topic, (kind, types) in zip(self.topics, kinds.items(), strict=True):
            if topic not in (published := published_topics(self._node, *types)):
                return f"{problem} ({kind} topics now: {', '.join(published) or 'none'})"
        return problem

    def _on_depth(self, message: Any) -> None:
        self._locator.add_depth(message)
        self._catch_up()

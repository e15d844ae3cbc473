"""An image subscription that fits its publishers' reliability."""

from collections.abc import Callable

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image

_CHECK_SECONDS = 0.25


class ImageInput:
    """Reliable where every publisher is, since large best-effort images are mostly lost."""

    def __init__(self, node: Node, callback: Callable[[Image], None]) -> None:
        self._node = node
        self._callback = callback
        self.topic: str = node.resolve_topic_name("image")
        self._subscribe(self._fitting_reliability() or ReliabilityPolicy.BEST_EFFORT)
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._timer = node.create_timer(_CHECK_SECONDS, self._refit, clock=steady)

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        self._node.destroy_subscription(self._subscription)

    def published_image_topics(self) -> list[str]:
        return [
            name
            for name, types in self._node.get_topic_names_and_types()
            if "sensor_msgs/msg/Image" in types and self._node.count_publishers(name)
        ]

    def _fitting_reliability(self) -> ReliabilityPolicy | None:
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        offered = {publisher.qos_profile.reliability for publisher in publishers}
        if not offered:
            return None
        reliable = offered == {ReliabilityPolicy.RELIABLE}
        return ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT

    def _refit(self) -> None:
        reliability = self._fitting_reliability()
        if reliability not in (None, self._reliability):
            self._node.destroy_subscription(self._subscription)
            self._subscribe(reliability)

    def _subscribe(self, reliability: ReliabilityPolicy) -> None:
        self._reliability = reliability
        profile = QoSProfile(depth=1, reliability=reliability)
        self._subscription = self._node.create_subscription(Image, "image", self._callback, profile)

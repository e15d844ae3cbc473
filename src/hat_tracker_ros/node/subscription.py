"""A subscription that fits its publishers' reliability."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

_DEPTH = 10  # the callback only hands over, so these drain at once
_POLICIES = {"reliable": ReliabilityPolicy.RELIABLE, "best_effort": ReliabilityPolicy.BEST_EFFORT}


class FittedSubscription:
    """Reliable where every publisher is, since large best-effort images are mostly lost."""

    def __init__(
        self, node: Node, kind: type, name: str, callback: Callable[[Any], None], reliability: str
    ) -> None:
        self._node = node
        self._request = (kind, name, callback)
        self._forced = _POLICIES.get(reliability)
        self.topic: str = node.resolve_topic_name(name)
        self._subscribe(self._fitting_reliability() or ReliabilityPolicy.BEST_EFFORT)

    def refit(self) -> None:
        reliability = self._fitting_reliability()
        if reliability not in (None, self.reliability):
            self.close()
            self._subscribe(reliability)

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def is_refused(self) -> bool:
        """Whether a forced reliability shuts a publisher out."""
        is_strict = self._forced == ReliabilityPolicy.RELIABLE
        return is_strict and ReliabilityPolicy.BEST_EFFORT in self._offered()

    def _offered(self) -> set[ReliabilityPolicy]:
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        return {publisher.qos_profile.reliability for publisher in publishers}

    def _fitting_reliability(self) -> ReliabilityPolicy | None:
        if self._forced or not (offered := self._offered()):
            return self._forced
        reliable = offered == {ReliabilityPolicy.RELIABLE}
        return ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT

    def _subscribe(self, reliability: ReliabilityPolicy) -> None:
        self.reliability = reliability
        profile = QoSProfile(depth=_DEPTH, reliability=reliability)
        self._subscription = self._node.create_subscription(*self._request, profile)

"""Subscriptions that fit their publishers' QoS."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo

_DEPTH = 10  # the callback only hands over, so these drain at once
_POLICIES = {"reliable": ReliabilityPolicy.RELIABLE, "best_effort": ReliabilityPolicy.BEST_EFFORT}

Fit = tuple[ReliabilityPolicy, DurabilityPolicy]


class FittedSubscription:
    """Reliable where every publisher is, since large best-effort images are mostly lost."""

    def __init__(
        self,
        node: Node,
        kind: type,
        name: str,
        callback: Callable[[Any], None],
        reliability: str,
    ) -> None:
        self._node = node
        self._request = (kind, name, callback)
        self._latched = kind is CameraInfo  # which is often sent once, and kept for latecomers
        self._forced = None if self._latched else _POLICIES.get(reliability)
        self.topic: str = node.resolve_topic_name(name)
        widest = (self._forced or ReliabilityPolicy.BEST_EFFORT, DurabilityPolicy.VOLATILE)
        self._subscribe(self._fit() or widest)

    def refit(self) -> None:
        fit = self._fit()
        if fit and fit != (self.reliability, self._durability):
            self.close()
            self._subscribe(fit)

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def is_refused(self) -> bool:
        """Whether a forced reliability shuts a publisher out."""
        is_strict = self._forced == ReliabilityPolicy.RELIABLE
        return is_strict and any(qos.reliability != self._forced for qos in self._offered())

    def _offered(self) -> list[QoSProfile]:
        return [one.qos_profile for one in self._node.get_publishers_info_by_topic(self.topic)]

    def _fit(self) -> Fit | None:
        if not (offered := self._offered()):
            return None
        is_reliable = all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in offered)
        is_kept = all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in offered)
        return (
            self._forced or _POLICIES["reliable" if is_reliable else "best_effort"],
            DurabilityPolicy.TRANSIENT_LOCAL
            if self._latched and is_kept
            else DurabilityPolicy.VOLATILE,
        )

    def _subscribe(self, fit: Fit) -> None:
        self.reliability, self._durability = fit
        profile = QoSProfile(depth=_DEPTH, reliability=fit[0], durability=fit[1])
        self._subscription = self._node.create_subscription(*self._request, profile)

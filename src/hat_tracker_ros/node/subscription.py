"""Subscriptions that fit their publishers' QoS."""

from collections.abc import Callable
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

_DEPTH = 10  # the callback only hands over, so these drain at once
_CHECK_SECONDS = 0.1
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
        latched: bool = False,
    ) -> None:
        """With `latched`, it also takes what publishers keep for latecomers."""
        self._node = node
        self._request = (kind, name, callback)
        self._forced, self._latched = _POLICIES.get(reliability), latched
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


class SubscriptionGroup:
    """Keeps its subscriptions fitted, even while simulated time stands still."""

    def __init__(
        self, node: Node, subscriptions: list[FittedSubscription], on_tick: Callable[[], object]
    ) -> None:
        self._node, self._subscriptions, self._on_tick = node, subscriptions, on_tick
        self.topics = [subscription.topic for subscription in subscriptions]
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._timer = node.create_timer(_CHECK_SECONDS, self._tick, clock=steady)

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        for subscription in self._subscriptions:
            subscription.close()

    def _tick(self) -> None:
        for subscription in self._subscriptions:
            subscription.refit()
        self._on_tick()

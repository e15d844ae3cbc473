"""The node's one target, from whichever camera has it in view."""

import math
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any

from rclpy.node import Node

from hat_tracker_ros.frame import Result
from hat_tracker_ros.messages.topics import TARGET_TOPICS, ResultMessages
from hat_tracker_ros.node.outputs import message_package
from hat_tracker_ros.tracking import Target, TargetState

_LEAD_SECONDS = 0.5  # for which a camera that has had the target in view silences the others


class TargetOutputs:
    def __init__(self, node: Node) -> None:
        self._node, self.tf_frame = node, ""
        self._publishers = {
            name: node.create_publisher(getattr(message_package(package), kind), f"~/{name}", 10)
            for name, (package, kind) in TARGET_TOPICS.items()
        }
        self._broadcaster: Any = None
        self._in_view: dict[ResultMessages, float] = {}  # by camera, the leader first: until when
        self._latest: tuple[ResultMessages, Result] | None = None

    def publications(self, messages: ResultMessages, result: Result) -> list[Callable[[], None]]:
        """`messages` stands for the result's camera."""
        now, is_in_view = time.monotonic(), result.target.box is not None
        self._in_view[messages] = now + _LEAD_SECONDS if is_in_view else -math.inf
        self._in_view = {key: until for key, until in self._in_view.items() if until > now}
        if next(iter(self._in_view), messages) is not messages:
            return []
        return [partial(self._publish, messages, result)]

    def let_go(self) -> None:
        """On reset, without waiting for the next frame."""
        if self._latest and self._latest[1].target.id:
            messages, held = self._latest
            target = Target(TargetState.NONE, reason="reset")
            self._publish(messages, held._replace(target=target, bearing=math.nan))

    def _publish(self, messages: ResultMessages, result: Result) -> None:
        target, before = result.target, self._latest and self._latest[1].target.id
        if before and not target.id:
            self._node.get_logger().info(f"let go of the target {before}: {target.reason}")
        self._latest = messages, result
        if self._publishers["target"].get_subscription_count():
            self._publishers["target"].publish(*messages.build("target", result))
        for pose in messages.build("target_pose", result) if target.box is not None else ():
            self._publishers["target_pose"].publish(pose)
            if self.tf_frame and pose.header.frame_id and find_spec("tf2_ros"):
                self._broadcast(pose)

    def _broadcast(self, stamped: Any) -> None:
        import tf2_ros

        self._broadcaster = self._broadcaster or tf2_ros.TransformBroadcaster(self._node)
        geometry = message_package("geometry_msgs")
        message = geometry.TransformStamped(header=stamped.header, child_frame_id=self.tf_frame)
        place = stamped.pose.position
        message.transform.translation = geometry.Vector3(x=place.x, y=place.y, z=place.z)
        message.transform.rotation = stamped.pose.orientation
        self._broadcaster.sendTransform(message)

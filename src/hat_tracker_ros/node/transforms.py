"""Where the cameras' frames are, from tf2."""

import threading
from importlib.util import find_spec
from typing import Any

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.time import Time

from hat_tracker_ros.errors import FrameError

_KEPT_SECONDS = 10  # tf2's own default


class Transforms:
    """Listens only once it is needed, since a busy /tf costs CPU time."""

    def __init__(self, node: Node, queue_size: int) -> None:
        self._node, self._lock = node, threading.Lock()
        # Long enough for a full queue behind a camera at 1 Hz.
        self._kept = Duration(seconds=_KEPT_SECONDS + queue_size)
        self._buffer: Any = None
        self._listener: Any = None

    def listen(self) -> None:
        with self._lock:
            if self._buffer is not None:
                return
            if not find_spec("tf2_ros"):
                advice = "install ros-$ROS_DISTRO-tf2-ros-py"
                raise FrameError("transform", f"depth.target_frame needs tf2_ros; {advice}")
            import tf2_ros

            self._missing, buffer = (
                tf2_ros.TransformException,
                tf2_ros.Buffer(cache_time=self._kept),
            )
            self._listener, self._buffer = tf2_ros.TransformListener(buffer, self._node), buffer

    def lookup(self, target_frame: str, header: Any) -> Any:
        """Never waits."""
        self.listen()
        frames = (target_frame, header.frame_id.lstrip("/"))
        try:
            return self._buffer.lookup_transform(*frames, Time.from_msg(header.stamp)).transform
        except self._missing as error:
            raise FrameError(
                "transform",
                f"no transform from {frames[1]!r} to {frames[0]!r} ({str(error).strip()}); "
                "check tf, or change depth.target_frame",
            ) from None

    def clear(self) -> None:
        """After time has gone back, since tf2 refuses what is older than it holds."""
        if self._buffer is not None:
            self._buffer.clear()

    def close(self) -> None:
        if self._listener:
            self._listener.unregister()

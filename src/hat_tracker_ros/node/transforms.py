"""Where the cameras are in the target frame, from tf2."""

from typing import Any

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.time import Time

from hat_tracker_ros.errors import FrameError

_KEPT_SECONDS = 10  # tf2's own default


class Transforms:
    """Raises ImportError without tf2_ros."""

    def __init__(self, node: Node, target_frame: str, queue_size: int) -> None:
        import tf2_ros

        self._target_frame = target_frame.lstrip("/")
        self._missing = tf2_ros.TransformException
        # Long enough for a full queue behind a camera at 1 Hz.
        self._buffer = tf2_ros.Buffer(cache_time=Duration(seconds=_KEPT_SECONDS + queue_size))
        self._listener = tf2_ros.TransformListener(self._buffer, node)

    def lookup(self, header: Any) -> Any:
        """Never waits."""
        frames = (self._target_frame, header.frame_id.lstrip("/"))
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
        self._buffer.clear()

    def close(self) -> None:
        self._listener.unregister()

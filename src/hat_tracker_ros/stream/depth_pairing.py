"""Finds the depth image that goes with a frame."""

import threading
from typing import Any

from hat_tracker_ros.errors import FrameError
from hat_tracker_ros.messages.stamps import stamp_seconds
from hat_tracker_ros.stream.pairing import TOLERANCE, RecentImages


class DepthPairing:
    """`add` may be called on one thread, and the rest on another."""

    def __init__(self, topic: str, max_stamp_gap: float, backlog: int) -> None:
        self._topic, self._max_stamp_gap = topic, max_stamp_gap
        self._lock = threading.Lock()
        self._depths = RecentImages(backlog)
        self._latest_stamp: float | None = None

    def add(self, depth: Any) -> None:
        with self._lock:
            self._depths.add(depth)
            self._latest_stamp = stamp_seconds(depth.header)

    def find(self, header: Any, may_wait: bool) -> Any | None:
        """None while a nearer one may still come; a FrameError if none is near enough."""
        stamp = stamp_seconds(header)
        with self._lock:
            gap, depth = self._depths.nearest(stamp)
            if may_wait and gap > TOLERANCE and not self._depths.has_passed(stamp):
                return None
            if gap <= self._max_stamp_gap:
                self._depths.drop_before(depth)
                return depth
        if self._latest_stamp is None:
            raise FrameError("depth", f"no depth has come on {self._topic}; check that topic")
        offset = (self._latest_stamp if depth is None else stamp_seconds(depth.header)) - stamp
        raise FrameError(
            "depth",
            f"the nearest depth on {self._topic} is {abs(offset):.3f} s "
            f"{'newer' if offset > 0 else 'older'} than the image; check that it still comes, "
            "and turn on the driver's synchronisation or raise depth.max_stamp_gap",
        )

    def use_up(self, depth: Any, header: Any) -> None:
        """Or stamps that stand still would match this depth for ever."""
        if stamp_seconds(depth.header) == stamp_seconds(header):
            with self._lock:
                self._depths.discard(depth)

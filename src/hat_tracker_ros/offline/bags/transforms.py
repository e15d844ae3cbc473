"""A bag's /tf and /tf_static, looked up as tf2 does it."""

import bisect
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from hat_tracker_ros.errors import FrameError
from hat_tracker_ros.messages.stamps import nanoseconds
from hat_tracker_ros.offline.bags.definitions import Package
from hat_tracker_ros.tracking.boxes import Array

TOPICS = ("/tf", "/tf_static")
_KEPT = 10 * 10**9  # nanoseconds, as in tf2

Pose = tuple[Rotation, Array]


class _Link(NamedTuple):
    stamp: int
    parent: str
    transform: Any


class Transforms:
    def __init__(self) -> None:
        self._static: dict[str, _Link] = {}
        self._moving: dict[str, list[_Link]] = {}  # by child, in the order of their stamps

    def add(self, topic: str, message: Any) -> None:
        for one in message.transforms:
            child = one.child_frame_id.lstrip("/")
            link = _Link(nanoseconds(one.header), one.header.frame_id.lstrip("/"), one.transform)
            if topic.endswith("_static"):
                self._static[child] = link
                continue
            links = self._moving.setdefault(child, [])
            if links and link.stamp < links[-1].stamp - _KEPT:  # time has gone back
                links.clear()
            bisect.insort(links, link, key=lambda known: known.stamp)
            if links[0].stamp < link.stamp - 2 * _KEPT:
                del links[: bisect.bisect(links, link.stamp - _KEPT, key=lambda known: known.stamp)]

    def lookup(self, target_frame: str, header: Any) -> Any:
        """The `geometry_msgs/Transform` of the header's frame in the target frame."""
        frame, stamp = header.frame_id.lstrip("/"), nanoseconds(header)
        own, target = self._poses(frame, stamp), self._poses(target_frame, stamp)
        shared = next((name for name in own if name in target), None)
        if shared is None:
            raise FrameError(
                "transform",
                f"the bag has no transform from {frame!r} to {target_frame!r} at that time; "
                "record /tf and /tf_static, or change depth.target_frame",
            )
        (turn, shift), (target_turn, target_shift) = own[shared], target[shared]
        geometry, back = Package("geometry_msgs"), target_turn.inv()
        x, y, z = back.apply(shift - target_shift).tolist()
        rotation = dict(zip("xyzw", (back * turn).as_quat().tolist(), strict=True))
        return geometry.Transform(
            translation=geometry.Vector3(x=x, y=y, z=z), rotation=geometry.Quaternion(**rotation)
        )

    def _poses(self, frame: str, stamp: int) -> dict[str, Pose]:
        """The frame's pose in itself and in each ancestor that can be reached at that time."""
        turn, shift = Rotation.identity(), np.zeros(3)
        poses: dict[str, Pose] = {}
        while frame not in poses:
            poses[frame] = turn, shift
            if step := self._step(frame, stamp):
                frame, (link_turn, link_shift) = step
                turn, shift = link_turn * turn, link_turn.apply(shift) + link_shift
        return poses

    def _step(self, child: str, stamp: int) -> tuple[str, Pose] | None:
        """The child's parent, and its pose there."""
        if link := self._static.get(child):
            return link.parent, _pose(link)
        links = self._moving.get(child, [])
        if not links or not links[0].stamp <= stamp <= links[-1].stamp:
            return None
        index = bisect.bisect_left(links, stamp, key=lambda known: known.stamp)
        before, after = links[max(index - 1, 0)], links[index]
        if after.stamp == stamp or before.parent != after.parent:
            link = after if after.stamp == stamp else before
            return link.parent, _pose(link)
        (turn, shift), (next_turn, next_shift) = _pose(before), _pose(after)
        share = (stamp - before.stamp) / (after.stamp - before.stamp)
        turn *= Rotation.from_rotvec(share * (turn.inv() * next_turn).as_rotvec())
        return after.parent, (turn, shift + share * (next_shift - shift))


def _pose(link: _Link) -> Pose:
    turn, shift = link.transform.rotation, link.transform.translation
    return Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]), np.array(
        [shift.x, shift.y, shift.z]
    )

"""Whether a camera's depth, calibration and frames fit together, and where the camera is."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from hat_tracker_ros.config import DepthConfig
from hat_tracker_ros.errors import FrameError
from hat_tracker_ros.frame import Result
from hat_tracker_ros.messages.camera_info import (
    camera_info_beside,
    have_one_shape,
    have_one_view,
    is_rectified_topic,
    read_lens,
)
from hat_tracker_ros.spatial.axes import (
    OPTICAL_IN_BODY,
    BoxAxes,
    is_body_frame,
    is_one_view,
    is_optical_name,
    rotation_matrix,
)
from hat_tracker_ros.spatial.lens import Lens
from hat_tracker_ros.spatial.positions import CameraPose

_ALIGN = (
    "turn on the driver's alignment (RealSense: align_depth.enable; Orbbec, OpenNI: "
    "depth_registration) and use its aligned topic"
)

# The geometry_msgs/Transform of a header's frame in the named frame, or a FrameError.
Lookup = Callable[[str, Any], Any]


class DepthTopics(NamedTuple):
    image: str  # empty with detections alone
    depth: str  # empty with the floor alone
    camera_info: str

    @property
    def depth_info(self) -> str:
        """Where the depth's own calibration would be; empty if that is the image's."""
        beside = camera_info_beside(self.depth)
        return beside * (bool(self.depth) and beside != self.camera_info)


class Calibration:
    def __init__(self, config: DepthConfig, topics: DepthTopics, lookup: Lookup | None) -> None:
        self._config, self._topics, self._lookup = config, topics, lookup
        self._is_rectified = config.images == "rectified" or (
            config.images == "auto" and is_rectified_topic(topics.image or topics.depth)
        )
        self.info: Any | None = None
        self.depth_info: Any | None = None
        self._is_body: dict[str, bool] = {}  # judged once, since the camera may tilt

    def image_lens(self, header: Any, image_size: tuple[int, int] | None) -> Lens:
        """The images' lens, if the calibration is of their view."""
        info, topic = self.info, self._topics.camera_info
        if info is None:
            advice = "set camera_info:=TOPIC"
            raise FrameError("calibration", f"no camera_info has come on {topic}; {advice}")
        advice = "set camera_info:=TOPIC to the image's own"
        self._check_frame(info.header, header, f"{topic} is {{}}; {advice}")
        return read_lens(info, image_size, self._is_rectified)

    def with_bearing(self, result: Result) -> Result:
        """Of a result in the source's pixels."""
        frame, box = result.frame, result.target.box
        if box is not None:
            with suppress(FrameError):
                x, y = self.image_lens(frame.header, frame.image_size).sides(box[None])[0].mean(0)
                right = {0: x, 90: -y, 180: -x, 270: y}[frame.rotation]
                return result._replace(bearing=-math.atan(right))
        return result

    def lens(self, header: Any, depth: Any, image_size: tuple[int, int] | None) -> Lens:
        """The images' lens, if this depth message is of their view too."""
        info, topic = self.info, self._topics.camera_info
        self._check_frame(depth.header, header, f"depth is not aligned: it is {{}}; {_ALIGN}")
        lens = self.image_lens(header, image_size)
        if self.depth_info and not have_one_view(info, self.depth_info):
            problem = f"{self._topics.depth_info} has other intrinsics than {topic}"
            raise FrameError("depth", f"depth is not aligned: {problem}; {_ALIGN}")
        return lens

    @staticmethod
    def check_shape(lens: Lens, depth_size: tuple[int, int]) -> None:
        if not have_one_shape(lens.image_size, depth_size):
            sizes = "{} x {} and the image {} x {}".format(*depth_size, *lens.image_size)
            raise FrameError("depth", f"depth is not aligned: it is {sizes}; {_ALIGN}")

    def pose(self, header: Any) -> tuple[str, CameraPose, BoxAxes]:
        """The frame of the results, the optical frame in it, and how boxes stand in it."""
        own, target = header.frame_id, self._config.target_frame.lstrip("/")
        pose, is_z_up = CameraPose(), False
        if self._lookup and target:
            pose, is_z_up = as_pose(self._lookup(target, header)), not is_optical_name(target)
        if own not in self._is_body:
            self._is_body = {own: is_body_frame(own, pose.rotation if is_z_up else None)}
        axes = self._config.camera_axes
        is_body = self._is_body[own] if axes == "auto" else axes == "body"
        if is_body:
            pose = pose._replace(rotation=pose.rotation @ OPTICAL_IN_BODY)
        if target in ("", own.lstrip("/")):
            is_z_up = is_body
        return target or own, pose, BoxAxes.of(pose.rotation, is_z_up)

    def _check_frame(self, header: Any, images: Any, complaint: str) -> None:
        """Frames with two names are one if tf gives them one pose."""
        own, wanted = header.frame_id.lstrip("/"), images.frame_id.lstrip("/")
        if not own or not wanted or own == wanted:
            return
        finding = "and tf does not link them"
        with suppress(FrameError):
            if self._lookup and is_one_view(*as_pose(self._lookup(own, images))):
                return
            finding = "which tf places apart" if self._lookup else finding
        mismatch = f"in the frame {own!r} and the image in {wanted!r}, {finding}"
        raise FrameError("depth", complaint.replace("{}", mismatch))


def as_pose(transform: Any) -> CameraPose:
    turn, shift = transform.rotation, transform.translation
    rotation = rotation_matrix((turn.x, turn.y, turn.z, turn.w))
    return CameraPose(rotation, np.array([shift.x, shift.y, shift.z]))

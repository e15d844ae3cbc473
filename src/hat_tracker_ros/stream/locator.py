"""One camera's tracks in metres. Frames wait here for their depth, so that 2D need not."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hat_tracker_ros.config import DepthConfig
from hat_tracker_ros.errors import FrameError, last_line
from hat_tracker_ros.frame import Frame, Result
from hat_tracker_ros.messages.camera_info import have_one_shape, is_rectified_topic, read_lens
from hat_tracker_ros.messages.depth import read_depth
from hat_tracker_ros.spatial.depth import object_depths
from hat_tracker_ros.spatial.positions import (
    CameraPose,
    Located,
    PositionFilter,
    rotation_matrix,
)
from hat_tracker_ros.stream.depth_pairing import DepthPairing
from hat_tracker_ros.tracking import TrackState
from hat_tracker_ros.tracking.boxes import Array

PATIENCE = 0.5  # seconds that a frame waits for its depth and its transform
_GRACE_SECONDS = 1.0  # depth at a lower rate than the images is no fault
_UNTURNED = (0.0, 0.0, 0.0, 1.0)
_HOLES = "no track has usable depth; check the sensor's range, and that 32FC1 is in metres"
_ALIGN = (
    "turn on the driver's alignment (RealSense: align_depth.enable; Orbbec, OpenNI: "
    "depth_registration) and use its aligned topic"
)

# From a header to its frame's geometry_msgs/Transform in the target frame, or a FrameError.
Lookup = Callable[[Any], Any]


class DepthTopics(NamedTuple):
    image: str  # empty with detections alone
    depth: str
    camera_info: str


class Locator:
    """`add_depth` and `add_camera_info` may be called on one thread, and the rest on another."""

    def __init__(
        self,
        config: DepthConfig,
        topics: DepthTopics,
        lookup: Lookup | None = None,
        backlog: int = 0,
    ) -> None:
        """Without `lookup`, target_frame is not used. Depth is kept for `backlog` queued frames."""
        self._config, self._topics, self._lookup = config, topics, lookup
        self._is_rectified = config.images == "rectified" or (
            config.images == "auto" and is_rectified_topic(topics.image or topics.depth)
        )
        self._depths = DepthPairing(topics.depth, config.max_stamp_gap, backlog)
        self._info: Any | None = None
        self._image_size: tuple[int, int] | None = None
        self.counts = {"frames_with_depth": 0, "frames_without_depth": 0}
        self.reset()

    def reset(self) -> None:
        self._filter = PositionFilter(self._config.speed_change)
        self._waiting: deque[tuple[float, Result]] = deque()
        self._frame_id, self._orientation = "", _UNTURNED
        self._measured_at = float("-inf")
        self.problem: str | None = None  # why there is no 3D at present

    @property
    def is_waiting(self) -> bool:
        return bool(self._waiting)

    def add_depth(self, message: Any) -> None:
        self._depths.add(message)

    def add_camera_info(self, message: Any) -> None:
        self._info = message

    def add_result(self, result: Result, now: float) -> None:
        """`now` is on any one clock."""
        self._waiting.append((now, result._replace(frame=replace(result.frame, image=None))))
        self._filter.add_frame(result.frame.stamp)

    def release(self, now: float) -> Iterator[Result]:
        """Every frame comes out once, in order: with its depth, or once that is given up."""
        while self._waiting:
            since, result = self._waiting[0]
            frame, measured = result.frame, None
            try:
                depth = self._depths.find(frame.header, may_wait=now - since < PATIENCE)
                if depth is None:
                    return
                measured = self._measure(result, depth)
                self._depths.use_up(depth, frame.header)
                only_holes = not measured.any() and len(result.tracks)
                self._note(frame, _HOLES if only_holes else None)
            except FrameError as error:
                if error.cause == "transform" and now - since < PATIENCE:
                    return
                self._note(frame, str(error))
            except Exception as error:  # whatever depth does, 2D goes on
                self._note(frame, f"{type(error).__name__}: {last_line(error)}")
            self._waiting.popleft()
            self.counts["frames_without_depth" if measured is None else "frames_with_depth"] += 1
            yield self.predict(result, measured)

    def predict(self, result: Result, measured: Array | None = None) -> Result:
        """What is known of a frame's tracks now, without waiting for its depth."""
        positions = self._filter.predict(result.states.ids, result.frame.stamp)
        return result._replace(
            located=Located(positions, self._frame_id, self._orientation, measured)
        )

    def _note(self, frame: Frame, problem: str | None) -> None:
        if problem is None:
            self.problem, self._measured_at = None, frame.stamp
        elif not 0 <= frame.stamp - self._measured_at < _GRACE_SECONDS:
            self.problem = f"no tracks in metres: {problem}"

    def _measure(self, result: Result, message: Any) -> Array:
        frame, states = result.frame, result.states
        header = frame.header if frame.header.frame_id else message.header
        info = self._checked_info(header, message)
        # Detections that missed their image are still in its pixels.
        self._image_size = frame.image_size or self._image_size
        lens, pose = read_lens(info, self._image_size, self._is_rectified), self._pose(header)
        depth = read_depth(message)
        height, width = depth.values.shape
        if not have_one_shape(lens.image_size, (width, height)):
            sizes = "{} x {} and the image {} x {}".format(width, height, *lens.image_size)
            raise FrameError("depth", f"depth is not aligned: it is {sizes}; {_ALIGN}")
        is_seen = states.states == TrackState.TRACKED
        ids, boxes = states.ids[is_seen], states.boxes[is_seen]
        expected = self._filter.expected_depths(ids, frame.stamp, pose)
        depths = object_depths(depth, boxes, lens.image_size, expected)
        measured = np.zeros(len(states), bool)
        measured[is_seen] = self._filter.update(ids, frame.stamp, *lens.place(boxes, depths), pose)
        return measured

    def _checked_info(self, header: Any, depth: Any) -> Any:
        info, topic = self._info, self._topics.camera_info
        if mismatch := _other_frame(depth.header, header):
            raise FrameError("depth", f"depth is not aligned: it is {mismatch}; {_ALIGN}")
        if info is None:
            advice = "set camera_info:=TOPIC"
            raise FrameError("calibration", f"no camera_info has come on {topic}; {advice}")
        if mismatch := _other_frame(info.header, header):
            advice = "set camera_info:=TOPIC to the image's own"
            raise FrameError("calibration", f"{topic} is {mismatch}; {advice}")
        return info

    def _pose(self, header: Any) -> CameraPose:
        frame_id, pose = header.frame_id, CameraPose()
        if self._lookup and self._config.target_frame:
            transform, frame_id = self._lookup(header), self._config.target_frame.lstrip("/")
            turn, shift = transform.rotation, transform.translation
            self._orientation = (turn.x, turn.y, turn.z, turn.w)
            rotation = rotation_matrix(self._orientation)
            pose = CameraPose(rotation, np.array([shift.x, shift.y, shift.z]))
        if frame_id != self._frame_id:
            self._filter.clear()
            self._frame_id = frame_id
        return pose


def _other_frame(header: Any, images: Any) -> str | None:
    own, wanted = header.frame_id.lstrip("/"), images.frame_id.lstrip("/")
    differ = own and wanted and own != wanted
    return f"in the frame {own!r} and the image in {wanted!r}" if differ else None

"""One camera's tracks in metres. Frames wait here for their depth, so that 2D need not."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from hat_tracker_ros.config import DepthConfig
from hat_tracker_ros.errors import FrameError, last_line
from hat_tracker_ros.frame import Frame, Result
from hat_tracker_ros.messages.depth import read_depth
from hat_tracker_ros.spatial.axes import BoxAxes
from hat_tracker_ros.spatial.depth import object_depths
from hat_tracker_ros.spatial.positions import Located, PositionFilter
from hat_tracker_ros.stream.calibration import Calibration, DepthTopics, Lookup
from hat_tracker_ros.stream.depth_pairing import DepthPairing
from hat_tracker_ros.stream.rotation import turned_boxes
from hat_tracker_ros.tracking import TrackState
from hat_tracker_ros.tracking.boxes import Array

PATIENCE = 0.5  # seconds that a frame waits for its depth and its transform
_GRACE_SECONDS = 1.0  # depth at a lower rate than the images is no fault
_HOLES = (
    "no track has usable depth; check the sensor's range, and that 32FC1 is in metres or that "
    "depth.unit is right"
)


class Locator:
    """One thread may add depth and calibrations, and another call the rest."""

    def __init__(
        self,
        config: DepthConfig,
        topics: DepthTopics,
        lookup: Lookup | None = None,
        backlog: int = 0,
    ) -> None:
        """Depth is kept for `backlog` queued frames."""
        self._config, self.topics = config, topics
        self.calibration = Calibration(config, topics, lookup)
        self._depths = DepthPairing(topics.depth, config.max_stamp_gap, backlog)
        self._image_size: tuple[int, int] | None = None
        self.counts = {"frames_with_depth": 0, "frames_without_depth": 0}
        self.reset()

    def reset(self) -> None:
        self._filter = PositionFilter(self._config.speed_change)
        self._waiting: deque[tuple[float, Result]] = deque()
        self._frame_id, self._axes = "", BoxAxes()
        self._measured_at = float("-inf")
        self.problem: str | None = None  # why there is no 3D at present

    @property
    def is_waiting(self) -> bool:
        return bool(self._waiting)

    def add_depth(self, message: Any) -> None:
        self._depths.add(message)

    def add_result(self, result: Result, now: float) -> None:
        """`now` is on any one clock."""
        self._waiting.append(
            (now, result._replace(frame=replace(result.frame, image=None, canvas=None)))
        )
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
        return result._replace(located=Located(positions, self._frame_id, self._axes, measured))

    def _note(self, frame: Frame, problem: str | None) -> None:
        if problem is None:
            self.problem, self._measured_at = None, frame.stamp
        elif not 0 <= frame.stamp - self._measured_at < _GRACE_SECONDS:
            self.problem = f"no tracks in metres: {problem}"

    def _measure(self, result: Result, message: Any) -> Array:
        frame, states = result.frame, result.states
        header = frame.header if frame.header.frame_id else message.header
        # Detections that missed their image are still in its pixels.
        self._image_size = frame.image_size or self._image_size
        lens = self.calibration.lens(header, message, self._image_size)
        frame_id, pose, self._axes = self.calibration.pose(header)
        if frame_id != self._frame_id:
            self._filter.clear()
            self._frame_id = frame_id
        depth = read_depth(message, self._config.unit)
        self.calibration.check_shape(lens, depth.values.shape[::-1])
        is_seen = states.states == TrackState.TRACKED
        ids, boxes = states.ids[is_seen], states.boxes[is_seen]
        expected = self._filter.expected_depths(ids, frame.stamp, pose)
        upright = depth._replace(values=np.rot90(depth.values, -frame.rotation // 90))
        depths = object_depths(
            upright, *turned_boxes(boxes, frame.rotation, lens.image_size), expected
        )
        measured = np.zeros(len(states), bool)
        measured[is_seen] = self._filter.update(ids, frame.stamp, *lens.place(boxes, depths), pose)
        return measured

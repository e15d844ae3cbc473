"""One camera's tracks in metres. Frames wait here for their depth, so that 2D need not."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hat_tracker_ros.config import DepthConfig
from hat_tracker_ros.errors import FrameError, last_line
from hat_tracker_ros.frame import Frame, Result
from hat_tracker_ros.messages.depth import read_depth
from hat_tracker_ros.spatial.axes import BoxAxes
from hat_tracker_ros.spatial.depth import object_depths
from hat_tracker_ros.spatial.floor import MIN_CAMERA_HEIGHT, Floor
from hat_tracker_ros.spatial.lens import Lens
from hat_tracker_ros.spatial.positions import CameraPose, Located, PositionFilter
from hat_tracker_ros.stream.calibration import Calibration, DepthTopics, Lookup
from hat_tracker_ros.stream.depth_pairing import DepthPairing
from hat_tracker_ros.stream.rotation import turned_boxes
from hat_tracker_ros.tracking import TrackState
from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.vision.class_names import is_thing, is_wanted

PATIENCE = 0.5  # seconds that a frame waits for its depth and its transform
_GRACE_SECONDS = 1.0  # depth at a lower rate than the images is no fault
_HOLES = (
    "no track has usable depth; check the sensor's range, and that 32FC1 is in metres or that "
    "depth.unit is right"
)
_OFF_THE_FLOOR = (
    "no track stands on the floor; check the camera's height and tilt in tf, depth.floor_height "
    "and depth.floor_classes"
)
_DEPTH_SECONDS = 0.5  # for which a track's last depth is better than the floor


class Locator:
    """One thread may add depth and calibrations, and another call the rest."""

    def __init__(
        self,
        config: DepthConfig,
        topics: DepthTopics,
        lookup: Lookup | None = None,
        backlog: int = 0,
        class_names: Sequence[str] = (),
    ) -> None:
        """Depth is kept for `backlog` queued frames."""
        self._config, self.topics, self._class_names = config, topics, class_names
        self.calibration = Calibration(config, topics, lookup)
        self._depths = DepthPairing(topics.depth, config.max_stamp_gap, backlog)
        self._image_size: tuple[int, int] | None = None
        self.counts = {"frames_with_depth": 0, "frames_without_depth": 0}
        self.reset()

    def reset(self) -> None:
        self._filter = PositionFilter(self._config.speed_change)
        self._waiting: deque[tuple[float, Result]] = deque()
        self._frame_id, self._axes = "", BoxAxes()
        self._floor, self._pose = Floor(self._config.floor_height), CameraPose()
        self._depth_at: dict[int, float] = {}  # by ID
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
                if not self.topics.depth:
                    measured, cause = self._measure(result, None), _OFF_THE_FLOOR
                elif depth := self._depths.find(frame.header, may_wait=now - since < PATIENCE):
                    measured, cause = self._measure(result, depth), _HOLES
                    self._depths.use_up(depth, frame.header)
                else:
                    return
                wanted = (
                    len(result.tracks)
                    if self.topics.depth
                    else self._stand(result.tracks.class_ids).any()
                )
                self._note(frame, cause if wanted and not measured.any() else None)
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
        located = Located(positions, self._frame_id, self._axes, measured, self._pose.translation)
        return result._replace(located=located)

    def _note(self, frame: Frame, problem: str | None) -> None:
        if problem is None:
            self.problem, self._measured_at = None, frame.stamp
        elif not 0 <= frame.stamp - self._measured_at < _GRACE_SECONDS:
            self.problem = f"no tracks in metres: {problem}"

    def _measure(self, result: Result, depth: Any | None) -> Array:
        frame, states, calibration = result.frame, result.states, self.calibration
        header = frame.header if frame.header.frame_id or not depth else depth.header
        # Detections that missed their image are still in its pixels.
        size = self._image_size = frame.image_size or self._image_size
        lens = (
            calibration.lens(header, depth, size) if depth else calibration.image_lens(header, size)
        )
        frame_id, self._pose, self._axes = calibration.pose(header)
        if frame_id != self._frame_id:
            self._filter.clear()
            self._frame_id = frame_id
        is_seen = states.states == TrackState.TRACKED
        ids, boxes = states.ids[is_seen], states.boxes[is_seen]
        expected = self._filter.expected_depths(ids, frame.stamp, self._pose)
        depths, doubts = np.full(len(ids), np.nan), None
        if depth:
            image = read_depth(depth, self._config.unit)
            calibration.check_shape(lens, image.values.shape[::-1])
            upright = image._replace(values=np.rot90(image.values, -frame.rotation // 90))
            turned = turned_boxes(boxes, frame.rotation, lens.image_size)
            depths = object_depths(upright, *turned, expected)
        if not (no_floor := self._explain_no_floor()):
            doubts = self._fill_from_floor(result, ids, lens, depths, expected)
        elif not depth:
            raise FrameError("floor", no_floor)
        measured, placed = np.zeros(len(states), bool), lens.place(boxes, depths)
        measured[is_seen] = self._filter.update(ids, frame.stamp, *placed, self._pose, doubts)
        return measured

    def _explain_no_floor(self) -> str:
        frame, height = self._config.target_frame, self._floor.camera_height(self._pose)
        if not frame or not self._axes.up[2]:
            return "without depth, depth.target_frame must name a frame whose z is up, such as odom"
        if height < MIN_CAMERA_HEIGHT:
            advice = "give its true height in tf, or set depth.floor_height"
            return f"the camera is {height:.2f} m above the floor of {frame!r}; {advice}"
        return ""

    def _fill_from_floor(
        self, result: Result, ids: Array, lens: Lens, depths: Array, expected: Array
    ) -> Array:
        """Replace the depths that are missing, and return how doubtful each now is."""
        tracks, stamp, floor = result.tracks, result.frame.stamp, self._floor
        tracks = tracks[tracks.ids.searchsorted(ids)]  # whose boxes are steadied
        names, stands = self._class_names, self._stand(tracks.class_ids)
        are_people = np.array([not is_thing(key, names) for key in tracks.class_ids.tolist()], bool)
        floor.keep(result.states.ids)
        found = floor.depths(ids, tracks.boxes, are_people, expected, (lens, self._pose), stamp)
        recent = {key: at for key, at in self._depth_at.items() if 0 <= stamp - at < _DEPTH_SECONDS}
        self._depth_at = recent | dict.fromkeys(ids[np.isfinite(depths)].tolist(), stamp)
        is_filled = stands & np.array([key not in self._depth_at for key in ids.tolist()], bool)
        is_filled &= floor.agrees_with((found.depths / depths)[stands])
        depths[is_filled] = found.depths[is_filled]
        return np.where(is_filled[:, None], np.column_stack(found[1:]), 0)

    def _stand(self, class_ids: Array) -> Array:
        names, wanted = self._class_names, [name for name in self._config.floor_classes if name]
        answers = {
            key: is_wanted(names[key] if is_thing(key, names) else "person", wanted)
            for key in set(class_ids.tolist())
        }
        return np.array([answers[key] for key in class_ids.tolist()], bool)

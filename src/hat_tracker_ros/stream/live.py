"""The camera engine for a detector that is slower than the camera."""

import time
from collections import deque
from dataclasses import replace
from functools import reduce
from operator import add
from statistics import median

import numpy as np

from hat_tracker_ros.config import Config
from hat_tracker_ros.errors import FrameError
from hat_tracker_ros.frame import Frame, Result
from hat_tracker_ros.limits import MAX_DETECTOR_LAG
from hat_tracker_ros.stream.carried import Carried, View
from hat_tracker_ros.stream.engine import CameraEngine
from hat_tracker_ros.stream.models import Models
from hat_tracker_ros.tracking import Detections, Rig, TrackEvent, Tracks, TrackState, TrackStates
from hat_tracker_ros.tracking.boxes import Array, chained, warp
from hat_tracker_ros.tracking.types import NO_TRACKS
from hat_tracker_ros.vision.camera_motion import CameraMotion, small_grey

MAX_VIEWS = 600
MISS_SECONDS = 0.4  # that a track outlasts its detections
ONE_MISS_SECONDS = 1.0  # the same, if only one of a slow detector's results has missed it
# Boxes go once the detector's last result is this many times as old as usual, within these seconds.
OVERDUE_FACTOR, MIN_OVERDUE_SECONDS, MAX_OVERDUE_SECONDS = 1.5, 1.0, 10.0
CATCH_UP_STEP = 0.03  # seconds; images that are closer together are skipped when catching up
# Catching up takes time in step with the lag, so detections must be this share of their lag apart.
MIN_SPACING = 0.1
_NOTHING = Carried.of(NO_TRACKS, NO_TRACKS.boxes, np.zeros((0, 2)), 0)


class LiveEngine(CameraEngine):
    """Gives tracks for every image, and takes detections whenever they come.

    The tracker is updated only at the detections' own stamps. Optical flow covers the time since.
    """

    def __init__(
        self,
        config: Config,
        models: Models,
        class_names: list[str],
        rig: Rig | None = None,
    ) -> None:
        super().__init__(config, models, class_names, rig)
        self._start()

    def reset(self) -> None:
        super().reset()
        self._start()

    def _start(self) -> None:
        self._views: deque[View] = deque()  # from the tracker's latest update on
        self._since_update: Array | None = None  # the camera's motion over all of them
        self._states, self._updated_at = self.tracker.states(), 0.0
        self._ended: list[tuple[TrackStates, float]] = []  # not yet reported, and as of when
        self._events: list[TrackEvent] = []  # likewise
        self._detected_at: float | None = None
        self._lifetimes: deque[float] = deque(maxlen=5)  # of the detector's latest results
        self._unanswered: View | None = None

    @property
    def is_overdue(self) -> bool:
        """Whether the detector's last result is too old to go on with."""
        if self._detected_at is None or not self._views:
            return False
        rate = self.config.detector.max_rate
        usual = max(median(self._lifetimes), 1 / rate if rate else 0)
        patience = min(max(OVERDUE_FACTOR * usual, MIN_OVERDUE_SECONDS), MAX_OVERDUE_SECONDS)
        return self._views[-1].stamp - self._detected_at > patience

    def add_image(self, frame: Frame) -> None:
        """Carry the boxes into this frame. Without pixels, they go on at their velocities."""
        if self._views and frame.stamp < self._views[-1].stamp:
            self._end_all()
        started, views = time.perf_counter(), self._views
        grey = None if frame.image is None else small_grey(frame.image)
        view = View(frame.stamp, frame.arrival, frame.image_size, grey, None, _NOTHING)
        last, shrunk = views[-1] if views else view, time.perf_counter()
        if self.config.tracker.camera_motion and frame.image is not None:
            view.camera_motion = self._camera_motion.estimate(frame.image, last.carried.boxes, grey)
        else:
            self._camera_motion = CameraMotion()
        frame.seconds["camera_motion"] = time.perf_counter() - shrunk
        views.append(view)
        self._unanswered = view
        self._since_update = chained([self._since_update, view.camera_motion])
        if not self.is_overdue:
            view.carried = last.carried.moved(last, view, view.camera_motion)
        while len(views) > MAX_VIEWS or view.stamp - views[0].stamp > MAX_DETECTOR_LAG:
            self._give_up_oldest_view()
        frame.seconds["flow"] = time.perf_counter() - started - frame.seconds["camera_motion"]

    def add_detections(self, frame: Frame) -> int:
        """Take the detections of this or an earlier image, and return that image's arrival."""
        views = self._views
        if not views or not views[0].stamp - 1e-3 <= frame.stamp <= views[-1].stamp + 1e-3:
            problem = (
                f"detections came out of order, or over {MAX_DETECTOR_LAG:g} s after their image"
            )
            raise FrameError(
                "late", f"{problem}; use a faster detector, or set node.queue_size to 2"
            )
        # Of images with one stamp, the newest.
        index = min(reversed(range(len(views))), key=lambda at: abs(views[at].stamp - frame.stamp))
        view, previous = views[index], self._detected_at
        lag = views[-1].stamp - view.stamp
        if previous is not None and view.stamp - previous < MIN_SPACING * lag:
            return view.arrival
        tracks, started = self._update_at(index, frame), time.perf_counter()
        view.carried = self._corrected(view, tracks, frame)
        self._catch_up()
        self._lifetimes.append(2 * lag if previous is None else views[-1].stamp - previous)
        self._detected_at = view.stamp
        frame.seconds["catching_up"] = time.perf_counter() - started
        return view.arrival

    def result(self, frame: Frame) -> Result:
        """The tracks in the newest image, which is `frame`'s. Ended ones are reported once."""
        view, self._unanswered = self._views[-1], None
        states, carried = _aged(self._states, view.stamp - self._updated_at), view.carried
        if carried.ids.tolist() != states.ids.tolist():  # without detections, tracks end too
            carried = carried[np.isin(carried.ids, states.ids)]
        order = states.ids.argsort()
        rows = order[states.ids.searchsorted(carried.ids, sorter=order)]
        if self._since_update is not None:
            states.boxes[:] = warp(states.boxes, self._since_update)
            states.predicted_boxes[:] = warp(states.predicted_boxes, self._since_update)
        boxes = carried.published_boxes(view.image_size)
        states.states[:] = TrackState.LOST
        states.states[rows], states.boxes[rows] = TrackState.TRACKED, boxes
        is_carried = carried.detected_at < view.stamp
        states.predicted_boxes[rows[is_carried]] = boxes[is_carried]
        states.boxes[rows[~is_carried]] = carried.detection_boxes[~is_carried]
        states.velocities[rows] = carried.velocities
        found = (states.scores[rows], states.class_ids[rows], carried.detection_indices)
        ended, self._ended = [_aged(one, view.stamp - then) for one, then in self._ended], []
        states = reduce(add, ended, states).without_stale_motion(
            self.config.tracker.max_lost_seconds
        )
        events, self._events = self._events, []
        target = self.tracker.target()
        target = target.at(next(iter(boxes[carried.ids == target.id]), None))
        return Result(frame, Tracks(carried.ids, boxes, *found), states, None, events, target)

    def _update_at(self, index: int, frame: Frame) -> Tracks:
        """Update the tracker at this view, which becomes the oldest."""
        views = self._views
        passed = [views.popleft() for _ in range(index)] + [views[0]]
        view, motion = views[0], chained(one.camera_motion for one in passed)
        view.camera_motion = None
        self._since_update = chained(one.camera_motion for one in views)
        expected = dict(zip(view.carried.ids.tolist(), view.carried.boxes, strict=True))
        tracks = self.update(replace(frame, stamp=view.stamp, camera_motion=motion), expected)
        states, events = self.tracker.states(), self.tracker.events()
        self._events += events
        if renamed := [event.previous_id for event in events if event.previous_id]:
            view.carried = view.carried[~np.isin(view.carried.ids, renamed)]
        has_ended = states.states == TrackState.ENDED
        self._states, self._updated_at = states[~has_ended], view.stamp
        if has_ended.any():
            self._ended.append((states[has_ended], view.stamp))
        return tracks

    def _corrected(self, view: View, tracks: Tracks, frame: Frame) -> Carried:
        """The view's boxes, now that its detections are known."""
        states, before = self._states, view.carried
        seen = states[states.states == TrackState.TRACKED]
        seen = seen[seen.ids.argsort()]
        found = Carried.of(tracks, seen.boxes, seen.velocities, view.stamp)
        if view is not self._unanswered:  # an image that has waited gets the detections as they are
            confidence = frame.score_scale.to_common(tracks.scores)
            found = found[
                found.blend_with(before, confidence)
                | (confidence >= self.config.tracker.birth_score)
            ]
        is_first_miss = before.detected_at == self._detected_at
        grace = np.where(is_first_miss, ONE_MISS_SECONDS, MISS_SECONDS)
        stays = view.stamp - before.detected_at <= grace
        stays &= np.isin(before.ids, np.setdiff1d(states.ids, found.ids, True))
        both = found + before[stays & ~before.is_at_a_side(view.image_size)]
        return both[both.ids.argsort()]

    def _catch_up(self) -> None:
        """Carry the oldest view's boxes on to the newest."""
        (last, *later), motions = self._views, []
        for view in later:
            motions.append(view.camera_motion)
            if view is later[-1] or view.stamp - last.stamp >= CATCH_UP_STEP:
                view.carried = last.carried.moved(last, view, chained(motions))
                last, motions = view, []

    def _give_up_oldest_view(self) -> None:
        """Its detections can no longer come, so the tracker's time moves on without them."""
        views = self._views
        if views[0].stamp > self._updated_at or self._detected_at is None:
            self._update_at(0, Frame(0, views[0].stamp, None, Detections([], [])))
        views.popleft()

    def _end_all(self) -> None:
        """Time has gone back, as in a looping bag."""
        last, events = self._states.ended("time_went_back")
        ended = [(states, np.inf) for states, _ in [*self._ended, (last, 0)]]
        events = self._events + events
        self.rig.let_go("time_went_back")
        self.reset()
        self._ended, self._events = ended, events


def _aged(states: TrackStates, seconds: float) -> TrackStates:
    """A copy, that much later."""
    states, seconds = states[np.arange(len(states))], max(seconds, 0)
    states.ages[:] += seconds
    states.seconds_since_seen[:] += seconds
    return states

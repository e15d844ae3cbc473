"""One camera's frames in, its tracks out."""

import time
from collections.abc import Mapping
from functools import partial

from hat_tracker_ros.config import Config
from hat_tracker_ros.frame import Frame, Result
from hat_tracker_ros.stream.funnel import Funnel
from hat_tracker_ros.stream.models import Models, strong_detections
from hat_tracker_ros.tracking import Detections, Rig, StrangerPrior, Tracker, Tracks
from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.vision.camera_motion import CameraMotion
from hat_tracker_ros.vision.class_names import confusable_class_ids, is_thing


class CameraEngine:
    """`class_names` are those of outside detections. `config` may be replaced between frames."""

    def __init__(
        self,
        config: Config,
        models: Models,
        class_names: list[str],
        rig: Rig | None = None,
    ) -> None:
        self.config, self.models, self.rig = config, models, rig or Rig()
        self.class_names = models.detector.class_names if models.detector else class_names
        confusable = confusable_class_ids(self.class_names)
        self.tracker = Tracker(
            config.tracker,
            confusable_classes=confusable,
            rig=self.rig,
            stranger_prior=self._stranger_prior,
        )
        self._camera_motion, self.funnel = CameraMotion(), Funnel()

    def reset(self) -> None:
        """Forget all tracks. Their IDs are not given out again."""
        self._camera_motion = CameraMotion()
        self.tracker.reset()

    def observe(self, frame: Frame) -> Frame:
        """Add the camera's motion to a frame that has its detections."""
        found, started = frame.detections, time.perf_counter()
        if self.config.tracker.camera_motion and frame.image is not None and found is not None:
            objects = found.boxes[strong_detections(frame, self.config)]
            frame.camera_motion = self._camera_motion.estimate(frame.image, objects)
        else:
            self._camera_motion = CameraMotion()  # its last frame would be stale by the next use
        frame.seconds["camera_motion"] = time.perf_counter() - started
        return frame

    def update(self, frame: Frame, expected: Mapping[int, Array] | None = None) -> Tracks:
        """Track an observed frame."""
        found, started, embed = frame.detections, time.perf_counter(), None
        assert found is not None
        frame.seconds["embedder"] = 0.0
        if self.models.can_embed(frame):
            embed = partial(self.models.embed, frame, self.class_names)
            found = Detections(found.boxes, found.scores, found.class_ids, None, frame.image_size)
        self.tracker.adjust(self.config.tracker, frame.score_scale)
        tracks = self.tracker.update(found, frame.stamp, frame.camera_motion, expected, embed)
        self.funnel.add(frame, len(tracks), self.config)
        frame.seconds["tracker"] = time.perf_counter() - started - frame.seconds["embedder"]
        frame.uploaded = None
        return tracks

    def track(self, frame: Frame) -> Result:
        tracks, tracker = self.update(frame), self.tracker
        return Result(frame, tracks, tracker.states(), None, tracker.events(), tracker.target())

    def _stranger_prior(self, class_id: int) -> StrangerPrior | None:
        if not (embedder := self.models.embedder):
            return None
        return (
            embedder.thing_prior
            if is_thing(class_id, self.class_names)
            else embedder.stranger_prior
        )

"""One camera's frames in, its tracks out."""

import time
from collections.abc import Iterator, Mapping

from hat_tracker_ros.config import Config
from hat_tracker_ros.frame import Frame, Result
from hat_tracker_ros.stream.funnel import Funnel
from hat_tracker_ros.stream.models import Models, strong_detections
from hat_tracker_ros.tracking import Tracker, Tracks
from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.vision.camera_motion import CameraMotion
from hat_tracker_ros.vision.class_names import confusable_class_ids


class CameraEngine:
    """`class_names` are those of outside detections. `config` may be replaced between frames."""

    def __init__(
        self,
        config: Config,
        models: Models,
        class_names: list[str],
        id_source: Iterator[int] | None = None,
    ) -> None:
        self.config, self.models = config, models
        self.class_names = models.detector.class_names if models.detector else class_names
        confusable = confusable_class_ids(self.class_names)
        self.tracker = Tracker(config.tracker, confusable_classes=confusable, id_source=id_source)
        self._camera_motion, self.funnel = CameraMotion(), Funnel()

    def reset(self) -> None:
        """Forget all tracks. Their IDs are not given out again."""
        self._camera_motion = CameraMotion()
        self.tracker.reset()

    def observe(self, frame: Frame) -> Frame:
        """Add the embeddings and the camera's motion to a frame that has its detections."""
        found, started = self.models.embed(frame, self.config).detections, time.perf_counter()
        if self.config.tracker.camera_motion and frame.image is not None and found is not None:
            objects = found.boxes[strong_detections(frame, self.config)]
            frame.camera_motion = self._camera_motion.estimate(frame.image, objects)
        else:
            self._camera_motion = CameraMotion()  # its last frame would be stale by the next use
        frame.seconds["camera_motion"] = time.perf_counter() - started
        return frame

    def update(self, frame: Frame, expected: Mapping[int, Array] | None = None) -> Tracks:
        """Track an observed frame."""
        assert frame.detections is not None
        started = time.perf_counter()
        self.tracker.adjust(self.config.tracker, frame.score_scale)
        tracks = self.tracker.update(frame.detections, frame.stamp, frame.camera_motion, expected)
        self.funnel.add(frame, len(tracks), self.config)
        frame.seconds["tracker"] = time.perf_counter() - started
        return tracks

    def track(self, frame: Frame) -> Result:
        return Result(frame, self.update(frame), self.tracker.states())

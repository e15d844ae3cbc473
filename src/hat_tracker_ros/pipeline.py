"""The library's front to the camera engine: an image in, its tracks out."""

from collections.abc import Iterator

import numpy as np

from hat_tracker_ros.config import Config
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.frame import Frame
from hat_tracker_ros.stream.engine import CameraEngine
from hat_tracker_ros.stream.intake import Intake
from hat_tracker_ros.stream.models import Models
from hat_tracker_ros.stream.rotation import tracks_in_source_pixels
from hat_tracker_ros.tracking import Detections, TrackEvent, Tracks
from hat_tracker_ros.tracking.boxes import Array


class Pipeline:
    """Loads the models, and tracks one camera.

    With `detect` off no detector is loaded, and `process` must be given detections, whose
    class IDs index `class_names`.
    """

    def __init__(
        self,
        config: Config | None = None,
        *,
        detect: bool = True,
        embed: bool = True,
        id_source: Iterator[int] | None = None,
        class_names: list[str] | None = None,
    ) -> None:
        self._config, self._id_source = config or Config(), id_source
        self.models = Models(self._config, detect, embed)
        self.engines, self.class_names = self.models.engines, class_names or [""]
        self.stage_seconds: dict[str, float] = {}  # of the latest frame
        self.start_over()

    def start_over(self) -> None:
        """Begin another recording with a new tracker. Without an ID source, IDs count from 1."""
        self._engine = CameraEngine(self._config, self.models, self.class_names, self._id_source)
        self.tracker, self.class_names = self._engine.tracker, self._engine.class_names
        self._intake = Intake(self.class_names, self._config.cameras.rotation_of())

    @property
    def events(self) -> list[TrackEvent]:
        """The births, returns, changes of ID and ends in the latest `process` or `reset`."""
        return self.tracker.events()

    def reset(self) -> None:
        """Forget all tracks. Their IDs are not given out again."""
        self._engine.reset()

    def process(
        self, image: Array | None, stamp: float, detections: Detections | None = None
    ) -> Tracks:
        """Detect and track one H x W x 3 BGR frame, taken at `stamp` seconds."""
        if image is not None and (
            image.dtype not in (np.uint8, np.uint16) or image.shape[2:] != (3,) or not image.size
        ):
            raise InputError(
                f"image must be H x W x 3 uint8 or uint16 (BGR), got {image.shape} {image.dtype}"
            )
        frame = self._intake.take(Frame(0, stamp, image, detections), self._config.detector)
        self.models.detect(frame, self._config)
        self.stage_seconds = frame.seconds
        tracks = self._engine.update(self._engine.observe(frame))
        return tracks_in_source_pixels(tracks, frame)

"""The library's front to the camera engine: an image in, its tracks out."""

from collections.abc import Iterator

import numpy as np

from hat_tracker_ros.config import Config
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.frame import Frame, Result
from hat_tracker_ros.stream import choice
from hat_tracker_ros.stream.engine import CameraEngine
from hat_tracker_ros.stream.intake import Intake
from hat_tracker_ros.stream.models import Models
from hat_tracker_ros.stream.rotation import target_in_source_pixels, tracks_in_source_pixels
from hat_tracker_ros.tracking import Detections, Rig, Target, TrackEvent, Tracks
from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.tracking.types import NO_TRACKS


class Pipeline:
    """Loads the models, and tracks one camera.

    With `detect` off no detector is loaded, and `process` must be given detections, whose
    class IDs index `class_names`. Pipelines that share a `rig` follow one target.
    """

    def __init__(
        self,
        config: Config | None = None,
        *,
        detect: bool = True,
        embed: bool = True,
        id_source: Iterator[int] | None = None,
        class_names: list[str] | None = None,
        rig: Rig | None = None,
    ) -> None:
        self._config, self._id_source, self._rig = config or Config(), id_source, rig
        self.models = Models(self._config, detect, embed)
        self.engines, self.class_names = self.models.engines, class_names or [""]
        self.stage_seconds: dict[str, float] = {}  # of the latest frame
        self.start_over()

    def start_over(self) -> None:
        """Begin another recording with a new tracker. Without an ID source, IDs count from 1."""
        rig = self._rig or Rig(id_source=self._id_source)
        self._engine = CameraEngine(self._config, self.models, self.class_names, rig)
        self._frame = Frame(0, 0.0, None)  # the latest, without its image
        self._tracks = NO_TRACKS
        self.tracker, self.class_names = self._engine.tracker, self._engine.class_names
        self._intake = Intake(self.class_names, self._config.cameras.rotation_of())

    @property
    def events(self) -> list[TrackEvent]:
        """The births, returns, changes of ID and ends in the latest `process` or `reset`."""
        return self.tracker.events()

    @property
    def target(self) -> Target:
        """The followed object, as of the latest `process`."""
        return target_in_source_pixels(self.tracker.target(), self._frame)

    def follow(self, track_id: int | None) -> None:
        """Lock on a track, or let go."""
        self.tracker.follow(track_id)

    def follow_at(self, x: float, y: float) -> None:
        """Lock on the track at this pixel of the latest image."""
        self.follow(choice.at_pixel(self._tracks, x, y))

    def follow_nearest(self) -> None:
        """Lock on the person who looks largest in the latest image."""
        latest = Result(self._frame, self._tracks, self.tracker.states())
        self.follow(choice.nearest_person([latest], self.class_names))

    def reset(self) -> None:
        """Forget all tracks, and let go of the target. IDs are not given out again."""
        self._engine.reset()
        self._tracks = NO_TRACKS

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
        self._frame = Frame(0, stamp, None, image_size=frame.image_size, rotation=frame.rotation)
        self._tracks = tracks_in_source_pixels(tracks, frame)
        return self._tracks[np.arange(len(tracks))]  # a copy, which the caller may change

"""Input messages through the pipeline."""

import copy
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from hat_tracker_ros.config import Config
from hat_tracker_ros.messages.detections import DetectionReader
from hat_tracker_ros.messages.images import image_to_bgr
from hat_tracker_ros.pipeline import Pipeline
from hat_tracker_ros.tracking import Tracks
from hat_tracker_ros.tracking.boxes import Array


class Result(NamedTuple):
    image: Array | None
    tracks: Tracks
    stage_seconds: dict[str, float]


class Processor:
    """Loads only the models that its inputs need. `config` may be replaced from any thread."""

    def __init__(
        self, config: Config, images: bool, detections: bool, id_source: Iterator[int] | None = None
    ) -> None:
        self.config = config
        self.takes_images = images
        self._reader = DetectionReader()
        self.pipeline = Pipeline(
            config,
            detect=not detections,
            embed=images,
            id_source=id_source,
            class_names=self._reader.class_names,
        )

    def for_another_camera(self) -> "Processor":
        """One with its own tracks, on the same models. The two must take turns."""
        other = copy.copy(self)
        other._reader = DetectionReader()
        other.pipeline = self.pipeline.for_another_camera(other._reader.class_names)
        return other

    def process(self, image: Any | None, detections: Any | None, stamp: float) -> Result:
        started, config = time.perf_counter(), self.config
        found = scale = None
        if detections is not None:
            found, scale = self._reader.read_with_scale(detections, config.detector)
        bgr = None if image is None else image_to_bgr(image)
        self.pipeline.adjust(config, scale)
        decoding = time.perf_counter() - started
        tracks = self.pipeline.process(bgr, stamp, found)
        return Result(bgr, tracks, {"decoding": decoding, **self.pipeline.stage_seconds})

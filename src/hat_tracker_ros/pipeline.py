"""Frame in, tracks out: the one composition that the node and the command both run."""

import copy
import logging
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hat_tracker_ros.config import Config
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.inference.engine import Tensor
from hat_tracker_ros.limits import check_detection_count, check_image_size
from hat_tracker_ros.tracking import Detections, ScoreScale, Tracker, Tracks
from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.vision.camera_motion import CameraMotion
from hat_tracker_ros.vision.class_names import chosen_class_ids, confusable_class_ids
from hat_tracker_ros.vision.detector import Detector
from hat_tracker_ros.vision.embedder import Embedder

_log = logging.getLogger(__name__)


class Detected(NamedTuple):
    image: Array | None
    pixels: Tensor  # the image, where the embedder wants it if it is there already
    detections: Detections
    seconds: float


class Observation(NamedTuple):
    """All that the tracker takes from a frame."""

    detections: Detections
    camera_motion: Array | None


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
        self._id_source = id_source
        self._config = config = config or Config()
        embed = embed and config.embedder.model.lower() != "none"
        self._detector = Detector(config.detector, config.inference) if detect else None
        self._embedder = Embedder(config.embedder, config.inference) if embed else None
        self._scale = self._detector.score_scale if self._detector else ScoreScale()
        self.class_names = self._detector.class_names if self._detector else class_names or [""]
        self.stage_seconds: dict[str, float] = {}  # of the latest frame
        stages = (("detector", self._detector), ("embedder", self._embedder))
        self._models = {role: stage.model for role, stage in stages if stage}
        self.engines = {role: stage.engine.description for role, stage in stages if stage}
        self.engine_reasons = {role: model.reason for role, model in self._models.items()}
        for role, engine in self.engines.items():
            name, reason = getattr(config, role).model, self.engine_reasons[role]
            _log.info("%s: %s on %s; %s", role, name, engine, reason)
        self.start_over()

    def model_identities(self) -> dict[str, str]:
        """For each model, a text that changes whenever its outputs may."""
        return {
            role: f"{model.digest()} on {self.engines[role]}"
            for role, model in self._models.items()
        }

    def for_another_camera(self, class_names: list[str] | None = None) -> "Pipeline":
        """A pipeline with its own tracks, on the same models and ID source.

        Pipelines that share models must take turns: an engine runs one frame at a time.
        """
        other = copy.copy(self)
        if class_names is not None and not self._detector:
            other.class_names = class_names
        other.stage_seconds = {}
        other.start_over()
        return other

    def start_over(self) -> None:
        """Begin another recording with a new tracker. Without an ID source, IDs count from 1."""
        self._camera = CameraMotion()
        self.tracker = Tracker(
            self._config.tracker,
            score_scale=self._scale,
            confusable_classes=confusable_class_ids(self.class_names),
            id_source=self._id_source,
        )

    def reset(self) -> None:
        """Forget all tracks. Their IDs are not given out again."""
        self._camera = CameraMotion()
        self.tracker.reset()

    def check_classes(self, wanted: tuple[str, ...]) -> None:
        if self._detector:
            chosen_class_ids(wanted, self.class_names)

    def adjust(self, config: Config, score_scale: ScoreScale | None = None) -> None:
        """Take new thresholds and classes, and the scale of the detections that will be given."""
        if self._detector and config is not self._config:
            self._detector.choose_classes(config.detector.classes)
        self._config, self._scale = config, score_scale or self._scale
        self.tracker.adjust(config.tracker, self._scale)

    def process(
        self, image: Array | None, stamp: float, detections: Detections | None = None
    ) -> Tracks:
        """Track one H x W x 3 BGR frame, taken at `stamp` seconds."""
        return self.track(self.observe(image, detections), stamp)

    def observe(self, image: Array | None, detections: Detections | None = None) -> Observation:
        """The costly half of `process`, which does not depend on the tracks.

        Of the tracker's settings it reads `low_score`, `high_score` and `camera_motion`.
        """
        return self.describe(self.detect(image, detections))

    def detect(self, image: Array | None, detections: Detections | None = None) -> Detected:
        """The first step of `observe`. It keeps no state, so another thread may run it ahead."""
        if image is not None:
            _check_image(image)
        started, pixels = time.perf_counter(), image
        if detections is None:
            if self._detector is None or image is None:
                raise InputError("detections must be given where there is no detector or no image")
            min_score = self._scale.to_own(self._config.tracker.low_score)
            uploaded = self._detector.device.upload(image)
            detections = self._detector.detect(uploaded, min_score)
            if self._embedder and self._embedder.engine.device == self._detector.engine.device:
                pixels = uploaded
        check_detection_count(len(detections))
        return Detected(image, pixels, detections, time.perf_counter() - started)

    def describe(self, detected: Detected) -> Observation:
        """The rest of `observe`: embeddings and the camera's motion."""
        image, pixels, detections, detecting = detected
        started = time.perf_counter()
        if self._embedder and image is not None:
            detections = self._with_embeddings(self._embedder, pixels, detections)
        embedded = time.perf_counter()
        motion = None
        if not self._config.tracker.camera_motion or image is None:
            self._camera = CameraMotion()  # its last frame would be stale by the next use
        else:
            motion = self._camera.estimate(image, detections.boxes[self._is_strong(detections)])
        self.stage_seconds = {
            "detector": detecting,
            "embedder": embedded - started,
            "camera_motion": time.perf_counter() - embedded,
        }
        return Observation(detections, motion)

    def track(self, observation: Observation, stamp: float) -> Tracks:
        started = time.perf_counter()
        tracks = self.tracker.update(observation.detections, stamp, observation.camera_motion)
        self.stage_seconds["tracker"] = time.perf_counter() - started
        return tracks

    def _with_embeddings(self, embedder: Embedder, image: Tensor, found: Detections) -> Detections:
        # The tracker matches weak detections on motion alone.
        strong = self._is_strong(found)
        embeddings = np.zeros((len(found), embedder.dimensions), np.float32)
        embeddings[strong] = embedder.embed(image, found.boxes[strong])
        size = image.shape[1], image.shape[0]
        return Detections(found.boxes, found.scores, found.class_ids, embeddings, size)

    def _is_strong(self, found: Detections) -> Array:
        strong = self._scale.to_common(found.scores) >= self._config.tracker.high_score
        result: Array = strong & np.isfinite(found.boxes).all(axis=1)
        return result


def _check_image(image: Array) -> None:
    if image.dtype != np.uint8 or image.shape[2:] != (3,) or not image.size:
        raise InputError(f"image must be H x W x 3 uint8 (BGR), got {image.shape} {image.dtype}")
    check_image_size(image.shape[1], image.shape[0])

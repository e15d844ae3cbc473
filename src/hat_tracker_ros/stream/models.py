"""The detector and the embedder. They keep nothing of a camera, so cameras can share them."""

import logging
import time
from collections.abc import Sequence

import numpy as np

from hat_tracker_ros.config import Config
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.frame import Frame
from hat_tracker_ros.limits import check_detection_count
from hat_tracker_ros.tracking.boxes import Array, Indices, Mask
from hat_tracker_ros.vision.class_names import is_thing
from hat_tracker_ros.vision.detector import Detector
from hat_tracker_ros.vision.embedder import Embedder

_log = logging.getLogger(__name__)


class Models:
    """Each model runs one frame at a time."""

    def __init__(self, config: Config, detect: bool = True, embed: bool = True) -> None:
        embed = embed and config.embedder.model.lower() != "none"
        self.detector = Detector(config.detector, config.inference) if detect else None
        self.embedder = Embedder(config.embedder, config.inference) if embed else None
        stages = (("detector", self.detector), ("embedder", self.embedder))
        self.loaded = {role: stage.model for role, stage in stages if stage}
        self.engines = {role: stage.engine.description for role, stage in stages if stage}
        for role, model in self.loaded.items():
            name = getattr(config, role).model
            _log.info("%s: %s on %s; %s", role, name, self.engines[role], model.reason)

    def detect(self, frame: Frame, config: Config) -> Frame:
        """Give the frame detections, unless it has them."""
        started, detector = time.perf_counter(), self.detector
        if frame.detections is None:
            if detector is None or frame.image is None:
                raise InputError("detections must be given where there is no detector or no image")
            uploaded = detector.device.upload(frame.image)
            min_score = detector.score_scale.to_own(config.tracker.low_score)
            frame.detections = detector.detect(uploaded, min_score)
            if self.embedder and self.embedder.engine.device == detector.engine.device:
                frame.uploaded = uploaded
        if detector:
            frame.score_scale = detector.score_scale
        check_detection_count(len(frame.detections))
        frame.seconds["detector"] = time.perf_counter() - started
        return frame

    def embed(self, frame: Frame, class_names: Sequence[str], rows: Indices) -> Array:
        """The embeddings of these detections."""
        if frame.embeddings is not None:
            return frame.embeddings[rows]
        assert self.embedder and frame.detections is not None
        started, pixels = (
            time.perf_counter(),
            frame.image if frame.uploaded is None else frame.uploaded,
        )
        found = frame.detections[rows]
        are_things = np.array(
            [is_thing(key, class_names) for key in found.class_ids.tolist()], bool
        )
        embeddings = self.embedder.embed(pixels, found.boxes, are_things)
        frame.seconds["embedder"] = time.perf_counter() - started
        return embeddings

    def can_embed(self, frame: Frame) -> bool:
        return frame.embeddings is not None or bool(self.embedder and frame.image is not None)

    def embed_all(self, frame: Frame, class_names: Sequence[str], config: Config) -> Frame:
        """All that a tracker could ask for, whatever its other settings."""
        if self.embedder and frame.image is not None and frame.detections is not None:
            embeddings = np.zeros((len(frame.detections), self.embedder.dimensions), np.float32)
            strong = np.flatnonzero(strong_detections(frame, config))
            embeddings[strong] = self.embed(frame, class_names, strong)
            frame.embeddings = embeddings
        return frame


def strong_detections(frame: Frame, config: Config) -> Mask:
    assert frame.detections is not None
    strong = frame.score_scale.to_common(frame.detections.scores) >= config.tracker.high_score
    result: Mask = strong & np.isfinite(frame.detections.boxes).all(axis=1)
    return result

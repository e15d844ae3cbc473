"""What each family of detectors takes in and gives out."""

from typing import Protocol

import cv2
import numpy as np

from hat_tracker_ros.tracking import Detections, ScoreScale
from hat_tracker_ros.tracking.boxes import Array, from_centres, sizes
from hat_tracker_ros.vision.preprocess import imagenet_normalised, planar, resize

# The common scale is the chance that a box is right. benchmarks/score_scale.py fits the knots.
_CHANCES = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1)


class Layout(Protocol):
    score_scale: ScoreScale

    def prepare(self, image: Array) -> Array:
        """Turn a BGR image into the network's input."""

    def decode(self, outputs: list[Array], image_size: Array, min_score: float) -> Detections:
        """Turn the network's outputs into boxes in an image of `image_size` (width, height)."""


class DetrLayout:
    score_scale = ScoreScale((0, 0.779, 0.907, 0.946, 0.969, 0.987, 1), _CHANCES)

    def __init__(self, longer_side: int) -> None:
        self._longer_side = longer_side

    def prepare(self, image: Array) -> Array:
        scale = self._longer_side / max(image.shape[:2])
        height, width = (max(32, round(side * scale)) for side in image.shape[:2])
        return imagenet_normalised(resize(image, width, height)[None])

    def decode(self, outputs: list[Array], image_size: Array, min_score: float) -> Detections:
        logits, boxes = outputs[0][0].astype(float), outputs[1][0]
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        chances = odds[:, :-1] / odds.sum(axis=1, keepdims=True)  # the last class is "nothing"
        scores = chances.max(axis=1)
        boxes = from_centres(boxes[:, :2] * image_size, boxes[:, 2:] * image_size)
        return Detections(boxes, scores, chances.argmax(axis=1))[scores >= min_score]


class YoloxLayout:
    score_scale = ScoreScale((0, 0.116, 0.243, 0.345, 0.45, 0.605, 1), _CHANCES)
    STRIDES = (8, 16, 32)
    PADDING = 114
    NMS_IOU = 0.45

    def __init__(self, width: int, height: int) -> None:
        self._size = np.array([width, height])
        cells = [
            (x, y, stride)
            for stride in self.STRIDES
            for y in range(height // stride)
            for x in range(width // stride)
        ]
        self._cells = np.array(cells, np.float32).reshape(-1, 3)

    def fits(self, outputs: list[Array]) -> bool:
        shape = outputs[0].shape
        return len(shape) == 3 and shape[1] == len(self._cells) and shape[2] > 5

    def prepare(self, image: Array) -> Array:
        width, height = self._content_size(np.array(image.shape[1::-1])).tolist()
        padded = np.full((1, self._size[1], self._size[0], 3), self.PADDING, np.uint8)
        padded[0, :height, :width] = resize(image, width, height)
        return planar(padded)

    def decode(self, outputs: list[Array], image_size: Array, min_score: float) -> Detections:
        raw = outputs[0][0]
        likely = np.flatnonzero(raw[:, 4] >= min_score)
        rows, cells = raw[likely], self._cells[likely]
        centre, size = rows[:, :2], rows[:, 2:4]
        # Exported undecoded, centres are offsets of a cell or two; decoded, they span the input.
        if raw[:, 0].mean() < self._size[0] / 4:
            centre, size = (centre + cells[:, :2]) * cells[:, 2:], np.exp(size) * cells[:, 2:]
        scale = image_size / self._content_size(image_size)
        boxes = from_centres(centre * scale, size * scale)
        scores, class_ids = rows[:, 4] * rows[:, 5:].max(axis=1), rows[:, 5:].argmax(axis=1)
        # Shifting each class to a place of its own gives per-class NMS in one call.
        corners = boxes[:, :2] + class_ids[:, None] * 4.0 * image_size.max()
        kept = cv2.dnn.NMSBoxes(
            np.hstack([corners, sizes(boxes)]).tolist(), scores.tolist(), min_score, self.NMS_IOU
        )
        return Detections(boxes, scores, class_ids)[np.array(kept, int).ravel()]

    def _content_size(self, image_size: Array) -> Array:
        result: Array = np.round(image_size * (self._size / image_size).min()).clip(1).astype(int)
        return result

"""What the families of detectors share. Written once, for every device."""

from abc import ABC, abstractmethod

import cv2
import numpy as np

from hat_tracker_ros.inference.engine import ShapeRange, Tensor
from hat_tracker_ros.tracking import Detections, ScoreScale
from hat_tracker_ros.tracking.boxes import Array, from_centres, sizes
from hat_tracker_ros.vision.devices import Device
from hat_tracker_ros.vision.preprocess import UNIT_RGB, Colours, Preprocessor

Size = tuple[int, int]  # of the input: width, height

# The common scale is the probability that a box is right. benchmarks/score_scale.py fits the knots.
PROBABILITIES = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1)
_PADDING = 114
SAME_BOX = 0.99  # the overlap of one box that is listed under two labels
_MAX_CANDIDATES = 3000  # suppression takes their number squared


class Layout(ABC):
    """Stretches the image over the input, unless a family says otherwise."""

    score_scale = ScoreScale()
    colours = UNIT_RGB

    def __init__(self, device: Device, size: Size, colours: Colours | None = None) -> None:
        self._device, self._xp, self._size = device, device.xp, np.array(size)
        self._preprocess = Preprocessor(device, colours or self.colours)

    def shapes(self) -> ShapeRange:
        shape = (1, 3, *self._size.tolist()[::-1])
        return ShapeRange(shape, shape, shape)

    def prepare(self, image: Tensor) -> list[Tensor]:
        """Turn a BGR image on the device into the network's inputs."""
        return [self._preprocess([image], *self._size.tolist())]

    @abstractmethod
    def decode(self, outputs: list[Tensor], image_size: Array, min_score: float) -> Detections:
        """Turn the network's outputs into boxes in an image of `image_size` (width, height)."""

    def _fetch(self, boxes: Tensor, scores: Tensor, labels: Tensor, min_score: float) -> Detections:
        """Bring the candidates that score enough to the host, in one transfer."""
        table = self._xp.column_stack([boxes, scores, labels])[scores >= min_score]
        found = self._device.download(table).astype(float)
        return Detections(found[:, :4], found[:, 4], found[:, 5].astype(int))

    def _fetch_best(self, boxes: Tensor, probabilities: Tensor, min_score: float) -> Detections:
        """The same, each box under its likeliest class alone."""
        return self._fetch(
            boxes, self._xp.amax(probabilities, 1), probabilities.argmax(1), min_score
        )


class LetterboxLayout(Layout):
    """The aspect is kept, and the rest of the input is grey."""

    score_scale = ScoreScale((0, 0.116, 0.243, 0.345, 0.45, 0.605, 1), PROBABILITIES)
    is_centred = True

    def prepare(self, image: Tensor) -> list[Tensor]:
        (left, top), (width, height) = self._placement(np.array(image.shape[:2][::-1])).tolist()
        padded = self._device.full(self.shapes().usual, _PADDING / self.colours.scale)
        content = self._preprocess([image], width, height)
        padded[:, :, top : top + height, left : left + width] = content
        return [padded]

    def _placement(self, image_size: Array) -> Array:
        """The image's corner and size within the input."""
        size = np.round(image_size * (self._size / image_size).min()).clip(1).astype(int)
        return np.array([(self._size - size) // 2 * self.is_centred, size])

    def _in_image(self, found: Detections, image_size: Array) -> Detections:
        corner, size = self._placement(image_size)
        found.boxes = found.boxes - np.tile(corner, 2)
        return scaled(found, image_size / size)


def cornered(found: Detections) -> Detections:
    found.boxes = from_centres(found.boxes[:, :2], found.boxes[:, 2:])
    return found


def scaled(found: Detections, factors: Array) -> Detections:
    found.boxes = found.boxes * np.tile(factors, 2)
    return found


def suppressed(found: Detections, max_iou: float, by_class: bool = True) -> Detections:
    corners = found.boxes[:, :2]
    if by_class:
        # Shifting each class to a place of its own gives per-class suppression in one call.
        corners = corners + found.class_ids[:, None] * 2 * np.abs(found.boxes).max(initial=0)
    rectangles, scores = np.hstack([corners, sizes(found.boxes)]).tolist(), found.scores.tolist()
    kept = cv2.dnn.NMSBoxes(rectangles, scores, 0, max_iou, top_k=_MAX_CANDIDATES)
    return found[np.array(kept, int).ravel()]

"""What each family of detectors takes in and gives out. Written once, for every device."""

from abc import ABC, abstractmethod

import cv2
import numpy as np

from hat_tracker_ros.inference.engine import ShapeRange, Tensor
from hat_tracker_ros.tracking import Detections, ScoreScale
from hat_tracker_ros.tracking.boxes import Array, from_centres, sizes
from hat_tracker_ros.vision.devices import Device
from hat_tracker_ros.vision.preprocess import BYTES_BGR, IMAGENET, UNIT_RGB, Colours, Preprocessor

Size = tuple[int, int]  # of the input: width, height

# The common scale is the chance that a box is right. benchmarks/score_scale.py fits the knots.
_CHANCES = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1)
_PADDING = 114
_SAME_BOX = 0.99  # the overlap of one box that is listed under two labels
_MOST_CANDIDATES = 3000  # suppression takes their number squared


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

    def _fetch_best(self, boxes: Tensor, chances: Tensor, min_score: float) -> Detections:
        """The same, each box under its likeliest class alone."""
        return self._fetch(boxes, self._xp.amax(chances, 1), chances.argmax(1), min_score)


class DetrLayout(Layout):
    """Any size up to the given one, with the aspect kept; a softmax whose last class is none."""

    score_scale = ScoreScale((0, 0.779, 0.907, 0.946, 0.969, 0.987, 1), _CHANCES)
    colours = IMAGENET
    SHORTEST_SIDE = 32

    def shapes(self) -> ShapeRange:
        least, most = self.SHORTEST_SIDE, int(self._size.max())
        return ShapeRange((1, 3, least, least), (1, 3, most * 9 // 16, most), (1, 3, most, most))

    def prepare(self, image: Tensor) -> list[Tensor]:
        scale = int(self._size.max()) / max(image.shape[:2])
        height, width = (max(self.SHORTEST_SIDE, round(side * scale)) for side in image.shape[:2])
        return [self._preprocess([image], width, height)]

    def decode(self, outputs: list[Tensor], image_size: Array, min_score: float) -> Detections:
        found = self._fetch_best(outputs[1][0], self._chances(outputs[0][0]), min_score)
        return _scaled(_cornered(found), image_size)

    def _chances(self, logits: Tensor) -> Tensor:
        odds = self._xp.exp(logits - self._xp.amax(logits, 1)[:, None])
        return odds[:, :-1] / odds.sum(1)[:, None]


class SigmoidDetrLayout(Layout):
    """D-FINE, RT-DETR and RF-DETR as transformers defines them."""

    def decode(self, outputs: list[Tensor], image_size: Array, min_score: float) -> Detections:
        chances = 0.5 + 0.5 * self._xp.tanh(outputs[0][0] / 2)  # a sigmoid that cannot overflow
        return _scaled(_cornered(self._fetch_best(outputs[1][0], chances, min_score)), image_size)


class RtDetrLayout(Layout):
    """RT-DETR's and D-FINE's own exports: labels, boxes and scores, for a given image size."""

    def prepare(self, image: Tensor) -> list[Tensor]:
        # Asking for an image of 1 x 1 gives boxes as shares of its sides.
        return [*super().prepare(image), self._device.upload(np.ones((1, 2), np.int64))]

    def decode(self, outputs: list[Tensor], image_size: Array, min_score: float) -> Detections:
        labels, boxes, scores = (output[0] for output in outputs)
        found = _scaled(self._fetch(boxes, scores, labels, min_score), image_size)
        return _suppressed(found, _SAME_BOX, by_class=False)


class UltralyticsRtDetrLayout(Layout):
    """Rows of centre and size as shares of the image; then score and class, or all scores."""

    def __init__(self, device: Device, size: Size, has_labels: bool) -> None:
        super().__init__(device, size)
        self._has_labels = has_labels

    def decode(self, outputs: list[Tensor], image_size: Array, min_score: float) -> Detections:
        rows = outputs[0][0]
        if self._has_labels:
            found = self._fetch(rows[:, :4], rows[:, 4], rows[:, 5], min_score)
        else:
            found = self._fetch_best(rows[:, :4], rows[:, 4:], min_score)
        return _suppressed(_scaled(_cornered(found), image_size), _SAME_BOX, by_class=False)


class _LetterboxLayout(Layout):
    """The aspect is kept, and the rest of the input is grey."""

    score_scale = ScoreScale((0, 0.116, 0.243, 0.345, 0.45, 0.605, 1), _CHANCES)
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
        return _scaled(found, image_size / size)


class YoloxLayout(_LetterboxLayout):
    colours = BYTES_BGR
    is_centred = False
    STRIDES = (8, 16, 32)
    NMS_IOU = 0.45

    def __init__(self, device: Device, size: Size) -> None:
        super().__init__(device, size)
        self._cells = device.upload(self.cells(*size))

    @classmethod
    def cells(cls, width: int, height: int) -> Array:
        """The column, row and stride of each anchor."""
        cells = [
            (x, y, stride)
            for stride in cls.STRIDES
            for y in range(height // stride)
            for x in range(width // stride)
        ]
        return np.array(cells, np.float32).reshape(-1, 3)

    def decode(self, outputs: list[Tensor], image_size: Array, min_score: float) -> Detections:
        xp, raw = self._xp, outputs[0][0]
        likely = xp.where(raw[:, 4] >= min_score)[0]
        rows, cells = raw[likely], self._cells[likely]
        boxes = rows[:, :4]
        # Exported undecoded, centres are offsets of a cell or two; decoded, they span the input.
        if float(raw[:, 0].mean()) < self._size[0] / 4:
            boxes = xp.hstack([boxes[:, :2] + cells[:, :2], xp.exp(boxes[:, 2:])]) * cells[:, 2:]
        found = _cornered(self._fetch_best(boxes, rows[:, 4:5] * rows[:, 5:], min_score))
        return _suppressed(self._in_image(found, image_size), self.NMS_IOU)


class UltralyticsLayout(_LetterboxLayout):
    """A column for each anchor: centre, size, class scores, and any mask or pose values."""

    NMS_IOU = 0.7

    def __init__(self, device: Device, size: Size, class_count: int) -> None:
        super().__init__(device, size)
        self._class_count = class_count

    def decode(self, outputs: list[Tensor], image_size: Array, min_score: float) -> Detections:
        raw = outputs[0][0, : 4 + self._class_count]
        rows = raw[:, self._xp.amax(raw[4:], 0) >= min_score].T
        found = _cornered(self._fetch_best(rows[:, :4], rows[:, 4:], min_score))
        return _suppressed(self._in_image(found, image_size), self.NMS_IOU)


class UltralyticsEndToEndLayout(_LetterboxLayout):
    """Rows of corners, score and class."""

    def decode(self, outputs: list[Tensor], image_size: Array, min_score: float) -> Detections:
        rows = outputs[0][0]
        found = self._fetch(rows[:, :4], rows[:, 4], rows[:, 5], min_score)
        return _suppressed(self._in_image(found, image_size), _SAME_BOX, by_class=False)


def _cornered(found: Detections) -> Detections:
    found.boxes = from_centres(found.boxes[:, :2], found.boxes[:, 2:])
    return found


def _scaled(found: Detections, factors: Array) -> Detections:
    found.boxes = found.boxes * np.tile(factors, 2)
    return found


def _suppressed(found: Detections, most_overlap: float, by_class: bool = True) -> Detections:
    corners = found.boxes[:, :2]
    if by_class:
        # Shifting each class to a place of its own gives per-class suppression in one call.
        corners = corners + found.class_ids[:, None] * 2 * np.abs(found.boxes).max(initial=0)
    rectangles, scores = np.hstack([corners, sizes(found.boxes)]).tolist(), found.scores.tolist()
    kept = cv2.dnn.NMSBoxes(rectangles, scores, 0, most_overlap, top_k=_MOST_CANDIDATES)
    return found[np.array(kept, int).ravel()]

"""Ultralytics' exports."""

from hat_tracker_ros.inference.engine import Tensor
from hat_tracker_ros.tracking import Detections
from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.vision.detectors.layout import (
    SAME_BOX,
    Layout,
    LetterboxLayout,
    Size,
    cornered,
    scaled,
    suppressed,
)
from hat_tracker_ros.vision.devices import Device


class UltralyticsLayout(LetterboxLayout):
    """A column for each anchor: centre, size, class scores, and any mask or pose values."""

    NMS_IOU = 0.7

    def __init__(self, device: Device, size: Size, class_count: int) -> None:
        super().__init__(device, size)
        self._class_count = class_count

    def decode(self, outputs: list[Tensor], image_size: Array, min_score: float) -> Detections:
        raw = outputs[0][0, : 4 + self._class_count]
        rows = raw[:, self._xp.amax(raw[4:], 0) >= min_score].T
        found = cornered(self._fetch_best(rows[:, :4], rows[:, 4:], min_score))
        return suppressed(self._in_image(found, image_size), self.NMS_IOU)


class UltralyticsEndToEndLayout(LetterboxLayout):
    """Rows of corners, score and class."""

    def decode(self, outputs: list[Tensor], image_size: Array, min_score: float) -> Detections:
        rows = outputs[0][0]
        found = self._fetch(rows[:, :4], rows[:, 4], rows[:, 5], min_score)
        return suppressed(self._in_image(found, image_size), SAME_BOX, by_class=False)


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
        return suppressed(scaled(cornered(found), image_size), SAME_BOX, by_class=False)


class Yolov5Layout(LetterboxLayout):
    """A row for each anchor: centre, size, objectness, class scores, and any mask values."""

    NMS_IOU = 0.45

    def __init__(self, device: Device, size: Size, class_count: int) -> None:
        super().__init__(device, size)
        self._class_count = class_count

    @staticmethod
    def anchor_counts(width: int, height: int) -> list[int]:
        """Three for each cell, on the strides of the tiny, the usual and the P6 models."""
        return [
            sum(3 * (width // stride) * (height // stride) for stride in strides)
            for strides in ((16, 32), (8, 16, 32), (8, 16, 32, 64))
        ]

    def decode(self, outputs: list[Tensor], image_size: Array, min_score: float) -> Detections:
        raw = outputs[0][0]
        rows = raw[raw[:, 4] >= min_score]
        scores = rows[:, 4:5] * rows[:, 5 : 5 + self._class_count]
        found = cornered(self._fetch_best(rows[:, :4], scores, min_score))
        return suppressed(self._in_image(found, image_size), self.NMS_IOU)

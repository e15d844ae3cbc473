"""YOLOX."""

import numpy as np

from hat_tracker_ros.inference.engine import Tensor
from hat_tracker_ros.tracking import Detections
from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.vision.detectors.layout import (
    LetterboxLayout,
    Size,
    cornered,
    suppressed,
)
from hat_tracker_ros.vision.devices import Device
from hat_tracker_ros.vision.preprocess import BYTES_BGR


class YoloxLayout(LetterboxLayout):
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
        found = cornered(self._fetch_best(boxes, rows[:, 4:5] * rows[:, 5:], min_score))
        return suppressed(self._in_image(found, image_size), self.NMS_IOU)

"""DETR and the detection transformers that followed it."""

import numpy as np

from hat_tracker_ros.inference.engine import ShapeRange, Tensor
from hat_tracker_ros.tracking import Detections, ScoreScale
from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.vision.detectors.layout import (
    PROBABILITIES,
    SAME_BOX,
    Layout,
    cornered,
    scaled,
    suppressed,
)
from hat_tracker_ros.vision.preprocess import IMAGENET


class DetrLayout(Layout):
    """Any size up to the given one, with the aspect kept; a softmax whose last class is none."""

    score_scale = ScoreScale((0, 0.779, 0.907, 0.946, 0.969, 0.987, 1), PROBABILITIES)
    colours = IMAGENET
    MIN_SIDE = 32

    def shapes(self) -> ShapeRange:
        least, most = self.MIN_SIDE, int(self._size.max())
        return ShapeRange((1, 3, least, least), (1, 3, most * 9 // 16, most), (1, 3, most, most))

    def prepare(self, image: Tensor) -> list[Tensor]:
        scale = int(self._size.max()) / max(image.shape[:2])
        height, width = (max(self.MIN_SIDE, round(side * scale)) for side in image.shape[:2])
        return [self._preprocess([image], width, height)]

    def decode(self, outputs: list[Tensor], image_size: Array, min_score: float) -> Detections:
        found = self._fetch_best(outputs[1][0], self._probabilities(outputs[0][0]), min_score)
        return scaled(cornered(found), image_size)

    def _probabilities(self, logits: Tensor) -> Tensor:
        odds = self._xp.exp(logits - self._xp.amax(logits, 1)[:, None])
        return odds[:, :-1] / odds.sum(1)[:, None]


class SigmoidDetrLayout(Layout):
    """D-FINE, RT-DETR and RF-DETR as transformers defines them."""

    def decode(self, outputs: list[Tensor], image_size: Array, min_score: float) -> Detections:
        probabilities = 0.5 + 0.5 * self._xp.tanh(
            outputs[0][0] / 2
        )  # a sigmoid that cannot overflow
        return scaled(
            cornered(self._fetch_best(outputs[1][0], probabilities, min_score)), image_size
        )


class RtDetrLayout(Layout):
    """RT-DETR's and D-FINE's own exports: labels, boxes and scores, for a given image size."""

    def prepare(self, image: Tensor) -> list[Tensor]:
        # Asking for an image of 1 x 1 gives boxes as shares of its sides.
        return [*super().prepare(image), self._device.upload(np.ones((1, 2), np.int64))]

    def decode(self, outputs: list[Tensor], image_size: Array, min_score: float) -> Detections:
        labels, boxes, scores = (output[0] for output in outputs)
        found = scaled(self._fetch(boxes, scores, labels, min_score), image_size)
        return suppressed(found, SAME_BOX, by_class=False)

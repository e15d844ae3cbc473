"""BGR images to network inputs, on any device."""

from typing import NamedTuple

import numpy as np

from hat_tracker_ros.inference.engine import Tensor
from hat_tracker_ros.vision.devices import Device


class Colours(NamedTuple):
    """How a network wants its pixels: (value / scale - mean) / spread, by channel."""

    rgb: bool
    scale: float
    mean: tuple[float, ...] = (0, 0, 0)
    spread: tuple[float, ...] = (1, 1, 1)


BYTES_BGR = Colours(rgb=False, scale=1)
UNIT_RGB = Colours(rgb=True, scale=255)
IMAGENET = Colours(True, 255, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))


class Preprocessor:
    def __init__(self, device: Device, colours: Colours) -> None:
        self._device, self._colours = device, colours
        mean, spread = (
            np.array(values, np.float32).reshape(3, 1, 1) * np.float32(colours.scale)
            for values in (colours.mean, colours.spread)
        )
        self._mean, self._gain = device.upload(mean), device.upload(1 / spread)

    def __call__(self, images: list[Tensor], width: int, height: int) -> Tensor:
        """H x W x 3 images of any sizes to one N x 3 x `height` x `width` batch."""
        resized = [self._resize(image, width, height) for image in images]
        batch = self._device.planar(resized, self._colours.rgb)
        if self._colours != BYTES_BGR:
            batch -= self._mean
            batch *= self._gain
        return batch

    def _resize(self, image: Tensor, width: int, height: int) -> Tensor:
        """Resize bilinearly, halving first where that alone would skip pixels and alias."""
        while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:
            image = self._device.bilinear(image, image.shape[1] // 2, image.shape[0] // 2)
        return self._device.bilinear(image, width, height)

"""The few array operations that differ between the CPU and a GPU.

All else in pre- and post-processing is written once, in what NumPy and torch have in common.
"""

from typing import Any, Protocol

import cv2
import numpy as np

from hat_tracker_ros.inference.engine import HOST, Engine, Tensor
from hat_tracker_ros.tracking.boxes import Array


class Device(Protocol):
    xp: Any  # numpy or torch

    def upload(self, values: Array | Tensor) -> Tensor:
        """Move an array here, unless it is here."""

    def download(self, values: Tensor) -> Array: ...

    def bilinear(self, image: Tensor, width: int, height: int) -> Tensor:
        """Resize an H x W x 3 image."""

    def planar(self, images: list[Tensor], rgb: bool) -> Tensor:
        """BGR images of one size to N x 3 x H x W floats."""

    def full(self, shape: tuple[int, ...], value: float) -> Tensor: ...


class Host:
    xp: Any = np

    def upload(self, values: Array) -> Array:
        return values

    download = upload

    def bilinear(self, image: Array, width: int, height: int) -> Array:
        return cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR)

    def planar(self, images: list[Array], rgb: bool) -> Array:
        batch = np.empty((len(images), 3, *images[0].shape[:2]), np.float32)
        for planes, image in zip(batch, images, strict=True):
            for plane, channel in zip(
                planes[::-1] if rgb else planes, cv2.split(image), strict=True
            ):
                plane[:] = channel
        return batch

    def full(self, shape: tuple[int, ...], value: float) -> Array:
        return np.full(shape, value, np.float32)


def device_of(engine: Engine) -> Device:
    if engine.device == HOST:
        return Host()
    from hat_tracker_ros.vision.torch_device import TorchDevice

    return TorchDevice(engine.device)

"""BGR images to network inputs."""

import cv2
import numpy as np

from hat_tracker_ros.tracking.boxes import Array

_MEAN = np.array([0.485, 0.456, 0.406], np.float32).reshape(3, 1, 1) * 255
_GAIN = 1 / (np.array([0.229, 0.224, 0.225], np.float32).reshape(3, 1, 1) * 255)


def resize(image: Array, width: int, height: int) -> Array:
    """Resize bilinearly, halving first where that alone would skip pixels and alias."""
    while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:
        half = (image.shape[1] // 2, image.shape[0] // 2)
        image = cv2.resize(image, half, interpolation=cv2.INTER_LINEAR)
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR)


def planar(images: Array) -> Array:
    """N x H x W x 3 bytes to N x 3 x H x W floats."""
    return np.ascontiguousarray(images.transpose(0, 3, 1, 2), np.float32)


def imagenet_normalised(images: Array) -> Array:
    batch = planar(images[..., ::-1])
    batch -= _MEAN
    batch *= _GAIN
    return batch

"""`sensor_msgs/Image` to a BGR array."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.tracking.boxes import Array


class Encoding(NamedTuple):
    channels: int
    bytes_per_channel: int
    to_bgr: int | None  # an OpenCV conversion code


_ANY_DEPTH = {
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
    # OpenCV names a Bayer pattern by its second row.
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
}
ENCODINGS = {
    **{
        f"{name}{8 * depth}": Encoding(channels, depth, code)
        for name, (channels, code) in _ANY_DEPTH.items()
        for depth in (1, 2)
    },
    "8uc1": Encoding(1, 1, cv2.COLOR_GRAY2BGR),
    "8uc3": Encoding(3, 1, None),
    "8uc4": Encoding(4, 1, cv2.COLOR_BGRA2BGR),
    **dict.fromkeys(("uyvy", "yuv422"), Encoding(2, 1, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuyv", "yuv422_yuy2"), Encoding(2, 1, cv2.COLOR_YUV2BGR_YUYV)),
}


def image_to_bgr(message: Any) -> Array:
    """Return H x W x 3 bytes. For bgr8 they are a view of the message, not a copy."""
    encoding = ENCODINGS.get(message.encoding.lower())
    if encoding is None:
        raise InputError(
            f"the image encoding {message.encoding!r} is not supported; "
            "set the camera to rgb8, bgr8, mono8, Bayer or YUV 4:2:2"
        )
    pixels = _pixels(message, encoding)
    if encoding.bytes_per_channel == 2:
        # Cameras put 10 to 16 bits in these, so the range in use is taken from the frame.
        unused_bits = max(int(pixels.max()).bit_length() - 8, 0)
        pixels = (pixels >> unused_bits).astype(np.uint8)
    if encoding.channels == 2 and message.width % 2:
        raise InputError(f"a {message.encoding} image needs an even width, got {message.width}")
    return pixels if encoding.to_bgr is None else cv2.cvtColor(pixels, encoding.to_bgr)


def _pixels(message: Any, encoding: Encoding) -> Array:
    height, width, step = message.height, message.width, message.step
    depth = encoding.bytes_per_channel
    pixel_bytes = encoding.channels * depth
    if not height or not width or step < width * pixel_bytes or len(message.data) < height * step:
        raise InputError(
            f"a {width} x {height} {message.encoding} image cannot have step {step} "
            f"and {len(message.data)} bytes of data"
        )
    return np.ndarray(
        (height, width, encoding.channels),
        dtype=f"{'>' if message.is_bigendian else '<'}u{depth}",
        buffer=message.data,
        strides=(step, pixel_bytes, depth),
    )

"""`sensor_msgs/Image` and `CompressedImage` to a BGR array."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from hat_tracker_ros.errors import FrameError
from hat_tracker_ros.limits import check_image_size
from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.vision.pictures import read_picture


class Encoding(NamedTuple):
    channels: int
    bytes_per_channel: int
    to_bgr: int | None  # an OpenCV conversion code
    block: tuple[int, int] = (1, 1)  # the width and height of pixels that share their colour
    rows_per_row: float = 1  # above 1 where a colour plane follows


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
    **dict.fromkeys(("uyvy", "yuv422"), Encoding(2, 1, cv2.COLOR_YUV2BGR_UYVY, (2, 1))),
    **dict.fromkeys(("yuyv", "yuv422_yuy2"), Encoding(2, 1, cv2.COLOR_YUV2BGR_YUYV, (2, 1))),
    "nv12": Encoding(1, 1, cv2.COLOR_YUV2BGR_NV12, (2, 2), 1.5),
    "nv21": Encoding(1, 1, cv2.COLOR_YUV2BGR_NV21, (2, 2), 1.5),
}


def image_to_bgr(message: Any) -> Array:
    """Return H x W x 3 values of 8 or 16 bits. For raw bgr8 they are a view of the message."""
    pixels, encoding = _decode(message) if hasattr(message, "format") else _view(message)
    pixels = pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
    return pixels if encoding.to_bgr is None else cv2.cvtColor(pixels, encoding.to_bgr)


def _view(message: Any) -> tuple[Array, Encoding]:
    encoding = ENCODINGS.get(message.encoding.lower())
    if encoding is None:
        raise FrameError(
            "encoding",
            f"the image encoding {message.encoding!r} is not supported; "
            "set the camera to rgb8, bgr8, mono8, Bayer, YUYV or NV12",
        )
    return view_pixels(message, encoding), encoding


def view_pixels(message: Any, encoding: Encoding, kind: str = "u") -> Array:
    """Rows x columns x channels of an Image's own data. `kind` is NumPy's letter for them."""
    height, width, step = message.height, message.width, message.step
    check_image_size(width, height)
    rows, depth = int(height * encoding.rows_per_row), encoding.bytes_per_channel
    pixel_bytes = encoding.channels * depth
    is_whole = height * width and not (width % encoding.block[0] or height % encoding.block[1])
    if not is_whole or step < width * pixel_bytes or len(message.data) < rows * step:
        raise FrameError(
            "corrupt",
            f"a {width} x {height} {message.encoding} image cannot have step {step} "
            f"and {len(message.data)} bytes of data; check the camera driver",
        )
    dtype = f"{'>' if message.is_bigendian else '<'}{kind}{depth}"
    shape, strides = (rows, width, encoding.channels), (step, pixel_bytes, depth)
    return np.ndarray(shape, dtype, message.data, strides=strides)


def decode_picture(data: Any, stated_format: str) -> Array:
    try:
        return read_picture(data, ("JPEG", "PNG"))
    except FrameError as error:
        problem = f"the compressed image (format {stated_format!r}) {error}"
        advice = "use the camera's raw topic" if error.cause == "encoding" else "check the camera"
        raise FrameError(error.cause, f"{problem}; {advice}") from None


def _decode(message: Any) -> tuple[Array, Encoding]:
    """`format` reads like `rgb8; jpeg compressed bgr8`: the camera's encoding, then the stored."""
    pixels = decode_picture(message.data, message.format)
    source, _, stored = message.format.lower().partition(";")
    if pixels.ndim == 2:
        is_mosaic = source.startswith("bayer") and source in ENCODINGS
        return pixels, ENCODINGS[source if is_mosaic else "mono8"]
    # Publishers encode with OpenCV, which takes the channels to be BGR whatever they are.
    return pixels, ENCODINGS["rgb8" if "rgb" in stored else "bgr8"]

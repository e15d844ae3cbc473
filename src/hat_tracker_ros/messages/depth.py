"""Depth images (REP 118), raw or as `compressedDepth`. Their units are known only here."""

import struct
from functools import partial
from typing import Any

from hat_tracker_ros.errors import FrameError
from hat_tracker_ros.messages.images import Encoding, decode_picture, view_pixels
from hat_tracker_ros.spatial.depth import DepthImage
from hat_tracker_ros.tracking.boxes import Array

_COUNTS, _METRES = Encoding(1, 2, None), Encoding(1, 4, None)
_ENCODINGS = {"16uc1": _COUNTS, "mono16": _COUNTS, "32fc1": _METRES}
_SATURATED = 65535  # what some drivers send for "too far"
_HEADER = struct.Struct("<iff")  # a format number, and the two terms of inverse depth


def read_depth(message: Any, unit: float) -> DepthImage:
    """From a `sensor_msgs/Image`, without a copy, or from a `CompressedImage`.

    `unit` is the metres in one count of an integer image.
    """
    if hasattr(message, "format"):
        return _decompress(message, unit)
    encoding = _encoding(message.encoding)
    if encoding is _METRES:
        return DepthImage(view_pixels(message, encoding, "f")[:, :, 0], lambda metres: metres)
    return DepthImage(view_pixels(message, encoding)[:, :, 0], partial(_from_counts, unit))


def _encoding(name: str) -> Encoding:
    if name.lower() not in _ENCODINGS:
        advice = "use the camera's depth topic, in 16UC1 or 32FC1"
        raise FrameError("encoding", f"the depth encoding {name!r} is not supported; {advice}")
    return _ENCODINGS[name.lower()]


def _from_counts(unit: float, values: Array) -> Array:
    result: Array = values * (values != _SATURATED) / (1 / unit)
    return result


def _decompress(message: Any, unit: float) -> DepthImage:
    """`format` reads like `32FC1; compressedDepth`, on some versions with `png` or `rvl` after."""
    source, _, stored = message.format.partition(";")
    encoding = _encoding(source.strip())
    if stored.split() not in ([], ["compressedDepth"], ["compressedDepth", "png"]):
        problem = f"the depth format {message.format!r} is not supported"
        raise FrameError("encoding", f"{problem}; use compressedDepth as png, or the raw topic")
    values = decode_picture(memoryview(message.data)[_HEADER.size :], message.format)
    if values.ndim != 2 or values.itemsize == 1:
        problem = "the compressed depth is not one channel of 16 bits"
        raise FrameError("encoding", f"{problem}; use the raw topic")
    if encoding is _COUNTS:
        return DepthImage(values, partial(_from_counts, unit))
    _, scale, offset = _HEADER.unpack_from(message.data)
    return DepthImage(values, lambda inverse: (inverse > 0) * scale / (inverse - offset))

"""Encoded pictures, of a message or of a file."""

import io
from typing import Any

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps

from hat_tracker_ros.errors import FrameError, last_line
from hat_tracker_ros.limits import MAX_PIXELS
from hat_tracker_ros.tracking.boxes import Array

_TOO_LARGE = f"is over the limit of {MAX_PIXELS:,} pixels"


def read_picture(data: Any, formats: tuple[str, ...], obeys_exif: bool = False) -> Array:
    """Rows x columns if it is mono, and else BGR; 8 or 16 bits. Errors go after its name."""
    # Pillow tells the size before it decodes, and refuses a JPEG that is cut short.
    try:
        picture: PIL.Image.Image = PIL.Image.open(io.BytesIO(data), formats=formats)
        if picture.width * picture.height > MAX_PIXELS:
            raise PIL.Image.DecompressionBombError
        if picture.format in ("JPEG", "MPO"):
            picture.load()  # inside np.asarray, NumPy 1.21 would swallow its errors
            return _jpeg_pixels(PIL.ImageOps.exif_transpose(picture) if obeys_exif else picture)
    except PIL.UnidentifiedImageError:
        raise FrameError("encoding", f"is neither {' nor '.join(formats)}") from None
    except PIL.Image.DecompressionBombError:
        raise FrameError("too_large", _TOO_LARGE) from None
    except (OSError, SyntaxError, ValueError) as error:
        raise FrameError("corrupt", f"is damaged ({last_line(error)})") from None
    # Pillow would cut 16-bit colour down to its top byte.
    flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
    pixels: Array | None = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if pixels is None:
        raise FrameError("corrupt", "is damaged")
    if pixels.dtype not in (np.uint8, np.uint16):
        raise FrameError("encoding", f"holds {pixels.dtype} values, not 8 or 16 unsigned bits")
    return pixels


def as_bgr(pixels: Array) -> Array:
    return pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR)


def _jpeg_pixels(picture: Any) -> Array:
    if picture.mode == "L":
        return np.asarray(picture)
    rgb = np.asarray(picture if picture.mode == "RGB" else picture.convert("RGB"))
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)

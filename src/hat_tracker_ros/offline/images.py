"""Folders of image files."""

import re
from pathlib import Path

import cv2
import numpy as np

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.tracking.boxes import Array

_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
# Seconds since 1970 with a fraction, as TUM names its images, or nanoseconds, as EuRoC does.
_STAMP = re.compile(r"(\d{10})(?:\.(\d+)|(\d{9}))")


def natural_order(path: Path) -> list[str | int]:
    """9 before 10, padded or not."""
    pieces = re.split(r"(\d+)", path.name.lower())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]


def image_files(folder: Path) -> list[Path]:
    files = [file for file in folder.glob("[!.]*") if file.suffix.lower() in _SUFFIXES]
    stamps = stamps_in_names(files)
    if stamps is None:
        return sorted(files, key=natural_order)
    return [file for _, file in sorted(zip(stamps, files, strict=True))]


def stamps_in_names(files: list[Path]) -> list[float] | None:
    matches = [match for file in files if (match := _STAMP.fullmatch(file.stem))]
    if len(matches) < len(files):
        return None
    return [float(f"{match[1]}.{match[2] or match[3]}") for match in matches]


def read_image(path: Path) -> Array:
    data = np.fromfile(path, np.uint8)
    # Unlike imread, this refuses a JPEG that is cut short.
    image = cv2.imdecode(data, cv2.IMREAD_COLOR) if len(data) else None
    if image is None:
        raise InputError(f"cannot read {path} as an image")
    return image

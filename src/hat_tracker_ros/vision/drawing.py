"""Tracks drawn on an image."""

import colorsys
from collections.abc import Iterable

import cv2

from hat_tracker_ros.tracking.boxes import Array

_FONT = cv2.FONT_HERSHEY_SIMPLEX
_GOLDEN_RATIO = 0.618033988749895  # spreads consecutive IDs far apart in hue


def track_colour(track_id: int) -> tuple[int, int, int]:
    """A lasting BGR colour, light enough to carry black text."""
    red, green, blue = colorsys.hsv_to_rgb(track_id * _GOLDEN_RATIO % 1, 0.7, 255)
    return int(blue), int(green), int(red)


def draw_tracks(image: Array, ids: Iterable[int], boxes: Array, names: Iterable[str]) -> Array:
    """Return a copy of a BGR image with a box and a label for each track."""
    canvas = image.copy()
    scale = max(0.4, max(image.shape[:2]) / 1600)
    thickness = max(1, round(1.5 * scale))
    corners = boxes.round().astype(int).tolist()
    for track_id, (x1, y1, x2, y2), name in zip(ids, corners, names, strict=True):
        colour, label = track_colour(track_id), f"{track_id} {name}".strip()
        cv2.rectangle(canvas, (x1, y1), (x2, y2), colour, thickness + 1)
        (width, height), descent = cv2.getTextSize(label, _FONT, scale, thickness)
        left = max(0, min(x1, image.shape[1] - width))
        bottom = max(y1, height + descent)
        cv2.rectangle(canvas, (left, bottom - height - descent), (left + width, bottom), colour, -1)
        origin = (left, bottom - descent)
        cv2.putText(canvas, label, origin, _FONT, scale, (0, 0, 0), thickness, cv2.LINE_AA)
    return canvas

"""Tracks drawn on an image."""

import colorsys
from collections import deque
from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from hat_tracker_ros.frame import Result
from hat_tracker_ros.tracking import Target
from hat_tracker_ros.tracking.boxes import Array

Point = tuple[int, int]

TRAIL_SECONDS, TRAIL_FRAMES = 2.0, 120
MAX_NAME = 24
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_WHITE, _OUTWARD = (255, 255, 255), np.array([-1, -1, 1, 1])
_GOLDEN_RATIO = 0.618033988749895  # spreads consecutive IDs far apart in hue


def track_colour(track_id: int) -> tuple[int, int, int]:
    """A lasting BGR colour, light enough to carry black text."""
    red, green, blue = colorsys.hsv_to_rgb(track_id * _GOLDEN_RATIO % 1, 0.7, 255)
    return int(blue), int(green), int(red)


def track_label(track_id: int, name: str) -> str:
    return f"{track_id} {name[:MAX_NAME]}".strip()


class Overlay:
    """Draws one camera's tracks, and remembers where they have been."""

    def __init__(self) -> None:
        self._past: deque[tuple[float, dict[int, Point]]] = deque(maxlen=TRAIL_FRAMES)

    def draw_result(self, result: Result, class_names: Sequence[str]) -> Array:
        frame, tracks = result.frame, result.tracks
        assert frame.canvas is not None
        names = [class_names[class_id] for class_id in tracks.class_ids]
        canvas = self.draw(frame.canvas, frame.stamp, tracks.ids, tracks.boxes, names)
        if result.target.id:
            _draw_target(canvas, result.target)
        return canvas

    def draw(
        self,
        image: Array,
        stamp: float,
        ids: Sequence[int] | Array,
        boxes: Array,
        names: Iterable[str],
    ) -> Array:
        """Return a copy of a BGR image with a box, a label and a trail for each track."""
        canvas, ids = image.copy(), [int(track_id) for track_id in ids]
        corners = _corners(boxes, image)
        feet = [((x1 + x2) // 2, y2) for x1, _, x2, y2 in corners]
        self._past.append((stamp, dict(zip(ids, feet, strict=True))))
        recent = [places for then, places in self._past if 0 <= stamp - then <= TRAIL_SECONDS]
        scale, thickness = _pen(image)
        for track_id, (x1, y1, x2, y2) in zip(ids, corners, strict=True):
            trail = np.array(
                [places[track_id] for places in recent if track_id in places], np.int32
            )
            cv2.polylines(
                canvas, [trail], False, track_colour(track_id), thickness + 1, cv2.LINE_AA
            )
            cv2.rectangle(canvas, (x1, y1), (x2, y2), track_colour(track_id), thickness + 1)
        # Labels go last, so that no line crosses them.
        for track_id, (x1, y1, _, _), name in zip(ids, corners, names, strict=True):
            label = track_label(track_id, name)
            _draw_label(canvas, label, (x1, y1), track_colour(track_id), scale, thickness)
        return canvas


def _corners(boxes: Array, image: Array) -> list[list[int]]:
    side = max(image.shape)
    result: list[list[int]] = boxes.clip(-2 * side, 3 * side).round().astype(int).tolist()
    return result


def _pen(image: Array) -> tuple[float, int]:
    scale = max(0.45, max(image.shape[:2]) / 1500)
    return scale, max(1, round(1.7 * scale))


def _draw_target(canvas: Array, target: Target) -> None:
    (scale, thickness), text = _pen(canvas), f"searching for {target.id}"
    if target.box is not None:
        text = f"following {target.id} ({target.confidence:.0%})"
        ((x1, y1, x2, y2),) = _corners(target.box[None] + 3 * thickness * _OUTWARD, canvas)
        cv2.rectangle(canvas, (x1, y1), (x2, y2), _WHITE, 2 * thickness + 1)
    _draw_label(canvas, text, (0, 0), _WHITE, 1.5 * scale, thickness)


def _draw_label(
    canvas: Array, text: str, at: Point, colour: Sequence[int], scale: float, thickness: int
) -> None:
    (width, height), descent = cv2.getTextSize(text, _FONT, scale, thickness)
    left, bottom = max(0, min(at[0], canvas.shape[1] - width)), max(at[1], height + descent)
    cv2.rectangle(canvas, (left, bottom - height - descent), (left + width, bottom), colour, -1)
    origin = (left, bottom - descent)
    cv2.putText(canvas, text, origin, _FONT, scale, (0, 0, 0), thickness, cv2.LINE_AA)

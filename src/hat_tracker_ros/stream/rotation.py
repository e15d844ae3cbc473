"""A camera on its side is tracked upright, and its results are turned back."""

from dataclasses import replace

import cv2
import numpy as np

from hat_tracker_ros.frame import Frame, Result
from hat_tracker_ros.tracking import Detections, Target, Tracks
from hat_tracker_ros.tracking.boxes import Array, Boxes

_CODES = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}

Size = tuple[int, int]


def turned_boxes(boxes: Boxes, degrees: int, size: Size) -> tuple[Boxes, Size]:
    """The boxes and size of an image after it is turned clockwise."""
    for _ in range(degrees % 360 // 90):
        left, top, right, bottom = boxes.T
        boxes, size = np.column_stack([size[1] - bottom, left, size[1] - top, right]), size[::-1]
    return boxes, size


def turn_upright(frame: Frame, degrees: int, size: Size) -> None:
    found = frame.detections or Detections([], [])
    boxes, frame.image_size = turned_boxes(found.boxes, degrees, size)
    frame.rotation = degrees
    if found:
        frame.detections = Detections(boxes, found.scores, found.class_ids, found.embeddings)
    if frame.image is not None:
        frame.image = cv2.rotate(frame.image, _CODES[degrees])


def tracks_in_source_pixels(tracks: Tracks, frame: Frame) -> Tracks:
    boxes, _ = turned_boxes(tracks.boxes, -frame.rotation, frame.image_size or (0, 0))
    return replace(tracks, boxes=boxes)


def target_in_source_pixels(target: Target, frame: Frame) -> Target:
    if target.box is None:
        return target
    return target.at(
        turned_boxes(target.box[None], -frame.rotation, frame.image_size or (0, 0))[0][0]
    )


def in_source_pixels(result: Result) -> Result:
    frame, tracks, states, *_ = result
    if not frame.rotation or not frame.image_size:
        return result
    degrees, upright_size = -frame.rotation, frame.image_size

    def turned(boxes: Boxes) -> Boxes:
        is_unset = ~boxes.any(axis=1, keepdims=True)
        return np.where(is_unset, 0, turned_boxes(boxes, degrees, upright_size)[0])

    velocities: Array = turned_boxes(np.tile(states.velocities, 2), degrees, (0, 0))[0][:, :2]
    size = upright_size[::-1] if degrees % 180 else upright_size
    states = replace(
        states,
        boxes=turned(states.boxes),
        predicted_boxes=turned(states.predicted_boxes),
        velocities=velocities,
    )
    tracks = tracks_in_source_pixels(tracks, frame)
    target = target_in_source_pixels(result.target, frame)
    frame = replace(frame, image=None, image_size=size)
    return result._replace(frame=frame, tracks=tracks, states=states, target=target)

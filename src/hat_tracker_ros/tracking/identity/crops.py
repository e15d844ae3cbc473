"""How much a detection's crop says about who it is."""

from typing import NamedTuple

import numpy as np

from hat_tracker_ros.tracking.boxes import Array, Mask, areas, sizes
from hat_tracker_ros.tracking.candidates import Candidates

HIDDEN_SHARE = 1.43  # of a crop, at which it says nothing; several boxes may cover it
MIN_CLARITY, MIN_FRAMING = 0.6, 0.25  # of a crop that is kept; that enters HAT's history
BORDER = 0.03  # of a box's own size
CUT_AT_A_SIDE = 0.4
# Close to a low camera, people are cut like this all the time.
CUT_ABOVE_OR_BELOW = 0.8
MIN_GOOD_CROP = 32  # pixels, as the side of a square
BEHIND_BY = 0.05  # of a box's height: another box that ends this much higher is behind it


class CropQuality(NamedTuple):
    """Both go from 0 to 1."""

    clarity: Array  # low while hidden or half out of view, which passes
    framing: Array  # low while tiny or too close, which may last


def crop_quality(detections: Candidates, usable: Mask) -> CropQuality:
    """`usable` says which detections are strong enough to be embedded."""
    boxes, size, classes = detections.boxes, sizes(detections.boxes), detections.class_ids
    first, second, _, covered = detections.overlaps
    in_front = boxes[second, 3] > (boxes[:, 3] - BEHIND_BY * size[:, 1])[first]
    in_front &= usable[second] & (classes[first] == classes[second])
    hidden = np.bincount(first, covered * in_front, len(boxes))
    cut = np.zeros((len(boxes), 2), bool)
    if detections.image_size is not None:
        cut = np.minimum(boxes[:, :2], detections.image_size - boxes[:, 2:]) < BORDER * size
    clarity = usable * np.maximum(1 - hidden / HIDDEN_SHARE, 0)
    framing = np.minimum(np.sqrt(areas(boxes)) / MIN_GOOD_CROP, 1) ** 2
    return CropQuality(
        clarity * np.where(cut[:, 0], CUT_AT_A_SIDE, 1),
        framing * np.where(cut[:, 1], CUT_ABOVE_OR_BELOW, 1),
    )

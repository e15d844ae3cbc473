"""Whether an engine's results are those of the FP32 reference. An empty answer means they are."""

import numpy as np

from hat_tracker_ros.tracking import Detections
from hat_tracker_ros.tracking.boxes import Array, iou

NOT_FINITE = "it gives NaN or infinite values"
BOXES_COMPARED = 10
NEGLIGIBLE = 0.01
MIN_SCORE = 0.4  # fainter boxes move about with any rounding
MIN_OVERLAP = 0.7
MAX_SCORE_ERROR = 0.1
# Rounding may change which of two near-equal candidates a detector keeps.
MAX_UNMATCHED = 0.2
MIN_COSINE = 0.99


def detections_differ(expected: Detections, found: Detections) -> str:
    """Compare the best boxes of each with all boxes of the other, in any order."""
    for own, other, fault in ((expected, found, "misses"), (found, expected, "invents")):
        best = own[np.argsort(-own.scores)[:BOXES_COMPARED]]
        # All that can be asked of a model whose classes are not in the picture.
        if best.scores.sum() > 2 * np.sort(other.scores)[-BOXES_COMPARED:].sum() + NEGLIGIBLE:
            return f"beside FP32 it {fault} most of the best boxes' score"
        best = best[best.scores >= MIN_SCORE]
        is_same = iou(best.boxes, other.boxes) >= MIN_OVERLAP
        is_same &= np.abs(best.scores[:, None] - other.scores) <= MAX_SCORE_ERROR
        if (unmatched := np.sum(~is_same.any(axis=1))) > MAX_UNMATCHED * len(best):
            return f"beside FP32 it {fault} {unmatched} of the {len(best)} best boxes"
    return ""


def embeddings_differ(expected: Array, found: Array) -> str:
    if not np.isfinite(found).all():
        return NOT_FINITE
    lengths = np.linalg.norm(expected, axis=1) * np.linalg.norm(found, axis=1)
    cosine = ((expected * found).sum(axis=1) / lengths.clip(1e-12)).min()
    return "" if cosine >= MIN_COSINE else f"an embedding has a cosine of {cosine:.3f} to FP32's"

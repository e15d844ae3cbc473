"""Whether an engine's results are those of the FP32 reference. An empty answer means they are."""

import numpy as np

from hat_tracker_ros.tracking import Detections
from hat_tracker_ros.tracking.boxes import Array, iou

NOT_FINITE = "it gives NaN or infinite values"
BOXES_COMPARED = 10
LEAST_OVERLAP = 0.7
MOST_SCORE_ERROR = 0.1
# Rounding may change which of two near-equal candidates a detector keeps.
MOST_UNMATCHED = 0.2
LEAST_COSINE = 0.99


def detections_differ(expected: Detections, found: Detections) -> str:
    """Compare the best boxes of each with all boxes of the other, in any order."""
    for best, among, fault in ((expected, found, "misses"), (found, expected, "invents")):
        best = best[np.argsort(-best.scores)[:BOXES_COMPARED]]
        is_same = iou(best.boxes, among.boxes) >= LEAST_OVERLAP
        is_same &= np.abs(best.scores[:, None] - among.scores) <= MOST_SCORE_ERROR
        unmatched = ~is_same.any(axis=1)
        # By score, so that agreement on faint boxes cannot make up for a lost object.
        if best.scores[unmatched].sum() > MOST_UNMATCHED * best.scores.sum():
            return f"beside FP32 it {fault} {unmatched.sum()} of the {len(best)} best boxes"
    return ""


def embeddings_differ(expected: Array, found: Array) -> str:
    if not np.isfinite(found).all():
        return NOT_FINITE
    lengths = np.linalg.norm(expected, axis=1) * np.linalg.norm(found, axis=1)
    cosine = ((expected * found).sum(axis=1) / lengths.clip(1e-12)).min()
    return "" if cosine >= LEAST_COSINE else f"an embedding has a cosine of {cosine:.3f} to FP32's"

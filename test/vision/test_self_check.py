import numpy as np
import pytest

from hat_tracker_ros.tracking import Detections
from hat_tracker_ros.vision.self_check import detections_differ

BOXES = np.array([[0, 0, 10, 20]]) + 30.0 * np.arange(5)[:, None]
SURE, FAINT = np.linspace(0.9, 0.7, 5), np.full(5, 0.05)


@pytest.mark.parametrize(
    ("scores", "found", "fault"),
    [
        (SURE, Detections(BOXES[::-1] + 0.5, SURE[::-1] - 0.03), ""),
        (SURE, Detections(BOXES[:4], SURE[:4]), ""),
        (SURE, Detections(BOXES[:3], SURE[:3]), "misses 2 of the 5"),
        (SURE, Detections(BOXES + 5, SURE), "misses 5 of the 5"),
        (SURE, Detections(BOXES, SURE - 0.2), "misses 5 of the 5"),
        (FAINT, Detections(BOXES + 9, FAINT), ""),
        (FAINT, Detections(BOXES, FAINT * 0), "misses most"),
        (FAINT, Detections(BOXES, SURE), "invents most"),
    ],
)
def test_rounding_passes_and_real_differences_do_not(scores, found, fault):
    verdict = detections_differ(Detections(BOXES, scores), found)
    assert fault in verdict and bool(verdict) == bool(fault)

"""HAT's part in association."""

import numpy as np

from hat_tracker_ros.tracking.assignment import has_rivals
from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.tracking.hat import HistoryAwareTransform


def add_appearance(
    gain: Array,
    table_ids: Array,
    embeddings: Array | None,
    hat: HistoryAwareTransform,
    weight: float,
) -> None:
    """Raise the gain of allowed pairs that look alike."""
    if embeddings is None or not weight:
        return
    allowed = gain > 0
    # Appearance ranks allowed pairs and vetoes none, so without rivals it changes nothing.
    if has_rivals(allowed):
        similarity = hat.similarity(embeddings, table_ids.tolist()).T
        gain[allowed] += weight * np.maximum(similarity[allowed], 0)

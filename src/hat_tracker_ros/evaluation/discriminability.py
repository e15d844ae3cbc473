"""The HAT paper's delta-1000: how well embeddings tell labelled objects apart, at their worst."""

from collections.abc import Iterable

import numpy as np

from hat_tracker_ros.config import TrackerConfig
from hat_tracker_ros.tracking import HistoryAwareTransform
from hat_tracker_ros.tracking.boxes import Array

WORST = 1000


def margins(frames: Iterable[tuple[float, Array, Array]], config: TrackerConfig) -> Array:
    """Return 2 x N, raw and with HAT: each box's similarity to its own track less its best other.

    A frame is its stamp, its labels' IDs and their embeddings.
    """
    hat, last_seen = HistoryAwareTransform.from_config(config), dict[int, float]()
    found = [np.empty((2, 0))]
    for stamp, ids, embeddings in frames:
        hat.remove(key for key in last_seen if stamp - last_seen[key] > config.max_lost_seconds)
        last_seen = {key: at for key, at in last_seen.items() if key in hat}
        usable = embeddings.any(axis=1)
        ids, embeddings = ids[usable], embeddings[usable]
        if len(last_seen) > 1:
            is_own = ids[:, None] == list(last_seen)
            cosines = np.stack(hat.cosines(embeddings, last_seen))
            best_other = np.where(is_own, -np.inf, cosines).max(axis=2)
            found.append(cosines[:, is_own] - best_other[:, is_own.any(axis=1)])
        hat.add(ids.tolist(), embeddings)
        last_seen |= dict.fromkeys(ids.tolist(), stamp)
    return np.hstack(found)


def delta_1000(values: Array) -> Array:
    result: Array = np.sort(values, axis=-1)[..., :WORST].mean(axis=-1)
    return result

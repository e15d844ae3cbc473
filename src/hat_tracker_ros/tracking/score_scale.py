"""One scale for every detector's scores."""

from dataclasses import dataclass

import numpy as np

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.tracking.boxes import Array


@dataclass(frozen=True)
class ScoreScale:
    """A piecewise linear map from a detector's `own` scores to the tracker's `common` ones."""

    own: tuple[float, ...] = (0.0, 1.0)
    common: tuple[float, ...] = (0.0, 1.0)

    def __post_init__(self) -> None:
        rises = np.all(np.diff(self.own) > 0) and np.all(np.diff(self.common) > 0)
        if not rises or len(self.own) != len(self.common) or len(self.own) < 2:
            raise InputError(f"a score scale needs two rising series of one length, got {self}")

    def to_common(self, scores: Array) -> Array:
        result: Array = np.interp(scores, self.own, self.common)
        return result

    def to_own(self, score: float) -> float:
        return float(np.interp(score, self.common, self.own))

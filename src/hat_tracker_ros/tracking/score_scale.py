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


class ScoreRange:
    """Finds the scale of a detector that nothing is known about, from the scores that it gives."""

    GOOD = 0.9  # on the common scale: what its best boxes are taken to be
    FRAMES = 200
    # Scores within 0 to 1 are stretched only once this many boxes have scored this much. Less may
    # be the clutter of an empty scene.
    EVIDENCE_BOXES, EVIDENCE_SCORE = 10, 0.25

    def __init__(self) -> None:
        self._extremes = np.full((self.FRAMES, 2), np.nan)
        self._frames = self._evidence = 0
        self._best_probability = 0.0

    def scale(self, scores: Array, top_score: float = 0) -> ScoreScale:
        """Take in one frame's scores. A `top_score` other than 0 is used in place of the guess."""
        if top_score:
            return ScoreScale((0, top_score))
        scores = scores[np.abs(scores) < 1e12]
        if len(scores):
            self._extremes[self._frames % self.FRAMES] = scores.min(), scores.max()
            self._frames += 1
            self._evidence += int(np.count_nonzero(scores >= self.EVIDENCE_SCORE))
        if not self._frames:
            return ScoreScale()
        # A tenth of the frames may hold nonsense.
        lows, highs = np.sort(self._extremes[: self._frames], axis=0).T
        low, high = min(lows[len(lows) // 10], 0), highs[-1 - len(highs) // 10]
        if low == 0 and 0 < high <= 1:
            # Chances: an empty scene's faint boxes must not become good ones as time passes.
            self._best_probability = high = max(self._best_probability, highs[highs <= 1][-1])
            is_known = self._evidence >= self.EVIDENCE_BOXES
            return ScoreScale((0, min(high / self.GOOD, 1) if is_known else 1))
        # With no natural zero, a box that was worth publishing is worth following.
        span = max(high - low, 1e-3)
        bottom = 0 if low == 0 and high > 0 else low - span
        return ScoreScale((bottom, bottom + (high - bottom) / self.GOOD))

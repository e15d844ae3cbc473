"""How alike an embedder makes one object and two objects look.

Embedders differ in this, so nothing here is a threshold on a cosine. The tracker starts from a
prior on strangers, and goes on to learn from the objects that it sees side by side.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hat_tracker_ros.tracking.boxes import Array

REMEMBERED_SAMPLES = 300
SAMPLES_TO_TRUST = 3
PRIOR_SAMPLES = 10
# With no prior, strangers are taken to be this many times as far off as an object is from itself.
GUESSED_DISTANCE = 4.0
MIN_VARIANCE = 0.05**2
MAX_LOG_ODDS = 8.0


class StrangerPrior(NamedTuple):
    """Of the cosine between the embeddings of two different objects."""

    mean: float
    deviation: float


PriorByClass = Callable[[int], StrangerPrior | None]


def closeness(similarities: Array) -> Array:
    """Minus the log of the cosine distance, on which every embedder's spread is about even."""
    result: Array = -np.log(np.maximum(1 - similarities, 0) + 1e-4)
    return result


@dataclass
class Moments:
    """A running mean and variance."""

    count: float = 0.0
    mean: float = 0.0
    variance: float = 0.0

    def add(self, samples: Array, weight: float) -> None:
        """Together, the samples count as `weight`."""
        if len(samples) and weight:
            self.count = min(self.count + weight, max(REMEMBERED_SAMPLES, weight))
            share, shift = weight / self.count, samples - self.mean
            step = share * float(shift.sum()) / len(samples)
            self.mean += step
            self.variance += share * (float(shift @ shift) / len(samples) - self.variance) - step**2

    @property
    def trust(self) -> float:
        return self.count / (self.count + SAMPLES_TO_TRUST)


class Calibration:
    """Of closeness, for one class and one kind of comparison."""

    def __init__(self, prior: StrangerPrior | None = None) -> None:
        self.same, self.different, self._prior = Moments(), Moments(), prior

    @property
    def is_blank(self) -> bool:
        return not (self._prior or self.same.count or self.different.count)

    def strangers(self) -> Moments:
        """What has been seen of them, with the prior."""
        seen = self.different
        if self._prior:
            mean = float(closeness(np.array(self._prior.mean)))
            variance = (self._prior.deviation / max(1 - self._prior.mean, 1e-4)) ** 2
        elif self.same.count:
            mean, variance = self.same.mean - float(np.log(GUESSED_DISTANCE)), 0.3**2
        else:
            return seen
        share = PRIOR_SAMPLES / (PRIOR_SAMPLES + seen.count * (1 if self._prior else PRIOR_SAMPLES))
        return Moments(
            seen.count,
            seen.mean + share * (mean - seen.mean),
            seen.variance + share * (variance - seen.variance),
        )

    def scale(self) -> tuple[float, float, float, float]:
        """Strangers' mean cosine, its deviation, the span to one's own, and how well they part."""
        same, strangers = self.same, self.strangers()
        distance = min(float(np.exp(-strangers.mean)), 1)
        deviation = distance * (strangers.variance + MIN_VARIANCE) ** 0.5
        own = min(float(np.exp(-same.mean)) if same.count else distance / 5, 0.5 * distance)
        span, spread = distance - own, deviation + own * abs(same.variance) ** 0.5
        return 1 - distance, deviation, span, span / spread * same.trust * strangers.trust

    def log_odds(self, values: Array, border: float) -> Array:
        """That pairs are one object. They are even at `border`, from itself (0) to others (1)."""
        same, different = self.same, self.strangers()
        # HAT pushes known tracks apart, to cosines below zero, but not strangers.
        separation = max(same.mean - max(different.mean, 0), 0)
        slope = 2 * separation / (same.variance + different.variance + MIN_VARIANCE)
        odds = slope * (np.minimum(values - same.mean, 0) + separation * border)
        result: Array = same.trust * MAX_LOG_ODDS * np.tanh(odds / MAX_LOG_ODDS)
        return result

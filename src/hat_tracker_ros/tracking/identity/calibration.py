"""From a similarity to log odds, learned from the tracker's own sightings.

Embedders differ in how alike they make everything look, so nothing here is a threshold on a cosine.
A similarity is judged by where it falls between what one object scores against itself and what
objects seen side by side score against each other.
"""

from dataclasses import dataclass

import numpy as np

from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.tracking.identity.fusion import Fusion

REMEMBERED_SAMPLES = 300
SAMPLES_TO_TRUST = 3
MIN_VARIANCE = 0.05**2
LONE_ODDS_PER_DEVIATION = 5.0
MAX_LOG_ODDS = 8.0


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
        if len(samples):
            self.count = min(self.count + weight, max(REMEMBERED_SAMPLES, weight))
            share, shift = weight / self.count, samples - self.mean
            step = share * float(shift.sum()) / len(samples)
            self.mean += step
            self.variance += share * (float(shift @ shift) / len(samples) - self.variance) - step**2

    @property
    def trust(self) -> float:
        return self.count / (self.count + SAMPLES_TO_TRUST)


class Calibration:
    def __init__(self) -> None:
        self.same, self.different = Moments(), Moments()

    def log_odds(self, values: Array, staleness: Array, fusion: Fusion) -> Array:
        """Tracks x detections: from closeness to the evidence that a pair is one object.

        `staleness` goes from 0, for a track that was just sampled, towards 1.
        """
        same, different = self.same, self.different
        variance = same.variance + MIN_VARIANCE
        # HAT pushes known tracks apart, to cosines below zero, but not strangers.
        separation = max(same.mean - max(different.mean, 0), 0)
        margin = separation * (fusion.border + fusion.drift * staleness[:, None])
        slope = 2 * separation / (variance + different.variance)
        # Until someone else has been seen, an object can only be held to its own variety.
        alone = 1 - different.trust
        margin += alone * (fusion.lone_border * variance**0.5 - margin)
        slope += alone * (LONE_ODDS_PER_DEVIATION / variance**0.5 - slope)
        odds = slope * (np.minimum(values - same.mean, 0) + margin)
        result: Array = same.trust * MAX_LOG_ODDS * np.tanh(odds / MAX_LOG_ODDS)
        return result

"""What each ID looks like, and how far a frame's embeddings resemble each."""

from collections import defaultdict
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from hat_tracker_ros.tracking.boxes import Array, Indices, Mask
from hat_tracker_ros.tracking.candidates import Candidates
from hat_tracker_ros.tracking.identity.calibration import Calibration, closeness
from hat_tracker_ros.tracking.identity.crops import CropQuality, crop_quality
from hat_tracker_ros.tracking.identity.fusion import Fusion
from hat_tracker_ros.tracking.identity.hat import HistoryAwareTransform
from hat_tracker_ros.tracking.table import TrackTable

# Spaced in time, a history spans the same seconds at any frame rate.
SAMPLE_INTERVAL = 0.095
STALE_SECONDS = 1.5
MATURE_SAMPLES = 3


class Space(Enum):
    """Where a similarity was measured. Each has a scale of its own."""

    RAW = auto()
    HAT_OF_TWO = auto()  # see HistoryAwareTransform._project
    HAT = auto()


class Comparison(NamedTuple):
    log_odds: Array  # tracks x detections: are they the same object?
    closeness: dict[Space, Array]  # each of that shape
    features: Array  # the embeddings, normalised
    quality: CropQuality
    samples: Array  # ever taken of each track


class Gallery:
    def __init__(self, hat: HistoryAwareTransform, fusion: Fusion) -> None:
        self.hat, self.fusion = hat, fusion
        self._sampled: dict[int, tuple[int, float]] = {}  # by ID: how often, and when last
        # By class too, since a parked car and a dancer do not vary alike.
        self.calibrations: dict[tuple[int, Space], Calibration] = defaultdict(Calibration)

    def knows(self, ids: Array) -> Mask:
        return np.array([track_id in self._sampled for track_id in ids.tolist()], bool)

    def remove(self, ids: list[int]) -> None:
        self.hat.remove(ids)
        for track_id in ids:
            self._sampled.pop(track_id, None)

    def compare(self, table: TrackTable, candidates: Candidates, weight: float) -> Comparison:
        features = self.hat.normalised(np.asarray(candidates.embeddings))
        quality = crop_quality(
            candidates, np.asarray(features.any(axis=1)), self.fusion.hidden_share
        )
        samples, sampled_at = self._samples(table.ids)
        raw, fused = self.hat.compare(features, table.ids.tolist())
        values = {Space.RAW: closeness(raw.T)}
        if self.hat.is_active:
            values[Space.HAT_OF_TWO if len(self.hat) == 2 else Space.HAT] = closeness(fused.T)
        log_odds, known = np.zeros(raw.T.shape), samples > 0
        staleness = 1 - np.exp((sampled_at - candidates.stamp) / STALE_SECONDS)
        for class_id in set(table.class_ids[known].tolist()):
            rows = known & (table.class_ids == class_id)
            of_class = {space: value[rows] for space, value in values.items()}
            log_odds[rows] = self._log_odds(class_id, of_class, staleness[rows])
        maturity = samples / (samples + MATURE_SAMPLES)
        log_odds *= weight * maturity[:, None] * (quality.clarity * quality.framing)
        return Comparison(log_odds, values, features, quality, samples)

    def _log_odds(self, class_id: int, values: dict[Space, Array], staleness: Array) -> Array:
        fusion, space = self.fusion, list(values)[-1]
        odds = {
            key: self.calibrations[class_id, key].log_odds(value, staleness, fusion)
            for key, value in values.items()
        }
        # The raw cosine stands in for HAT until HAT has been seen to tell objects apart.
        trust = self.calibrations[class_id, space].different.trust
        hat = trust * odds[space] + (1 - trust) * odds[Space.RAW]
        # In a space of few dimensions, a stranger lands beside a known track by chance.
        hat = np.minimum(hat, fusion.odds_per_track * max(len(self.hat), 2))
        result: Array = fusion.raw_weight * odds[Space.RAW] + fusion.hat_weight * hat
        return result

    def learn(self, table: TrackTable, rows: Indices, columns: Indices, seen: Comparison) -> None:
        """Keep the clear crops among the detections `columns`, which the tracks `rows` took."""
        (samples, sampled_at), stamps = self._samples(table.ids[rows]), table.stamps[rows, 0]
        keep = seen.quality.clarity[columns] >= self.fusion.min_clarity
        keep &= stamps - sampled_at >= SAMPLE_INTERVAL
        if keep.any():
            ids = table.ids[rows[keep]].tolist()
            self._calibrate(table, rows[keep], columns[keep], seen)
            self.hat.store(ids, seen.features[columns[keep]])
            for track_id, count in zip(ids, samples[keep].tolist(), strict=True):
                self._sampled[track_id] = count + 1, stamps[0]

    def _samples(self, ids: Array) -> Array:
        found = [self._sampled.get(track_id, (0, -np.inf)) for track_id in ids.tolist()]
        return np.reshape(found, (-1, 2)).T

    def _calibrate(
        self, table: TrackTable, rows: Indices, columns: Indices, comparison: Comparison
    ) -> None:
        """Learn from how these crops scored before the history took them in."""
        compared = np.arange(len(comparison.log_odds))
        mature = comparison.samples >= MATURE_SAMPLES
        same = compared[:, None] == rows
        # Only a track that was seen in this one's lifetime is surely somebody else.
        different = ~same & (table.stamps[compared, :1] >= table.first_seen[rows])
        for class_id in set(table.class_ids[rows].tolist()):
            in_class = table.class_ids == class_id
            pairs = (mature & in_class[compared])[:, None] & in_class[rows]
            own, others = pairs & same, pairs & different
            for space, values in comparison.closeness.items():
                calibration, scored = self.calibrations[class_id, space], values[:, columns]
                calibration.same.add(scored[own], int(own.sum()))
                calibration.different.add(scored[others], int(others.any(axis=0).sum()))

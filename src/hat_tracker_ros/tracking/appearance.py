"""What a frame's embeddings say about who is who, and which of them are worth keeping."""

from collections import defaultdict
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.tracking.calibration import Calibration, closeness
from hat_tracker_ros.tracking.crops import CropQuality
from hat_tracker_ros.tracking.fusion import Fusion
from hat_tracker_ros.tracking.hat import HistoryAwareTransform
from hat_tracker_ros.tracking.table import TrackTable

# Spaced in time, a history spans the same seconds at any frame rate.
SAMPLE_INTERVAL = 0.095
LEAST_FRAMING = 0.25
FRAMING_SECONDS = 2.0
STALE_SECONDS = 1.5
MATURE_SAMPLES = 3
SUSPECT_ODDS = 2.0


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


class Appearance:
    def __init__(self, hat: HistoryAwareTransform, fusion: Fusion) -> None:
        self._hat = hat
        self._fusion = fusion
        # By class too, since a parked car and a dancer do not vary alike.
        self._calibrations: dict[tuple[int, Space], Calibration] = defaultdict(Calibration)

    def compare(
        self,
        table: TrackTable,
        features: Array,
        quality: CropQuality,
        stamp: float,
        weight: float,
    ) -> Comparison:
        raw, fused = self._hat.compare(features, table.ids.tolist())
        values = {Space.RAW: closeness(raw.T)}
        if self._hat.is_active:
            values[Space.HAT_OF_TWO if len(self._hat) == 2 else Space.HAT] = closeness(fused.T)
        log_odds, known = np.zeros(raw.T.shape), table.samples > 0
        staleness = 1 - np.exp((table.sampled_at - stamp) / STALE_SECONDS)
        for class_id in set(table.class_ids[known].tolist()):
            rows = known & (table.class_ids == class_id)
            of_class = {space: value[rows] for space, value in values.items()}
            log_odds[rows] = self._log_odds(class_id, of_class, staleness[rows])
        maturity = table.samples / (table.samples + MATURE_SAMPLES)
        log_odds *= weight * maturity[:, None] * (quality.clarity * quality.framing)
        return Comparison(log_odds, values, features, quality)

    def _log_odds(self, class_id: int, values: dict[Space, Array], staleness: Array) -> Array:
        fusion, space = self._fusion, list(values)[-1]
        odds = {
            key: self._calibrations[class_id, key].log_odds(value, staleness, fusion)
            for key, value in values.items()
        }
        # The raw cosine stands in for HAT until HAT has been seen to tell objects apart.
        trust = self._calibrations[class_id, space].different.trust
        hat = trust * odds[space] + (1 - trust) * odds[Space.RAW]
        # In a space of few dimensions, a stranger lands beside a known track by chance.
        hat = np.minimum(hat, fusion.odds_per_track * max(len(self._hat), 2))
        result: Array = fusion.raw_weight * odds[Space.RAW] + fusion.hat_weight * hat
        return result

    def learn(
        self, table: TrackTable, rows: Array, columns: Array, comparison: Comparison, stamp: float
    ) -> None:
        """Keep the good crops among the detections `columns`, which the tracks `rows` took."""
        clarity, framing = (values[columns] for values in comparison.quality)
        elapsed = table.stamps[rows, 0] - table.stamps[rows, 1]
        usual = table.usual_framing[rows]
        table.usual_framing[rows] = np.maximum(framing, usual * np.exp(-elapsed / FRAMING_SECONDS))
        keep = (clarity >= self._fusion.least_clarity) & (
            framing >= np.maximum(0.9 * usual, LEAST_FRAMING)
        )
        keep &= stamp - table.sampled_at[rows] >= SAMPLE_INTERVAL
        keep &= table.rival_odds[rows] < SUSPECT_ODDS  # or a swap would teach away its evidence
        if keep.any():
            rows, columns = rows[keep], columns[keep]
            self._calibrate(table, rows, columns, comparison)
            self._hat.store(table.ids[rows].tolist(), comparison.features[columns])
            table.samples[rows] += 1
            table.sampled_at[rows] = stamp

    def _calibrate(
        self, table: TrackTable, rows: Array, columns: Array, comparison: Comparison
    ) -> None:
        """Learn from how these crops scored before the history took them in."""
        compared = np.arange(len(comparison.log_odds))
        mature = table.samples[compared] >= MATURE_SAMPLES
        same = compared[:, None] == rows
        # Only a track that was seen in this one's lifetime is surely somebody else.
        different = ~same & (table.stamps[compared, :1] >= table.first_seen[rows])
        for class_id in set(table.class_ids[rows].tolist()):
            in_class = table.class_ids == class_id
            pairs = (mature & in_class[compared])[:, None] & in_class[rows]
            own, others = pairs & same, pairs & different
            for space, values in comparison.closeness.items():
                calibration, scored = self._calibrations[class_id, space], values[:, columns]
                calibration.same.add(scored[own], int(own.sum()))
                calibration.different.add(scored[others], int(others.any(axis=0).sum()))

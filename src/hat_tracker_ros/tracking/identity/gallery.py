"""What each ID looks like, and how far a frame's embeddings resemble each."""

from collections import defaultdict
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from hat_tracker_ros.tracking.boxes import Array, Indices, Mask
from hat_tracker_ros.tracking.candidates import Candidates
from hat_tracker_ros.tracking.identity.calibration import Calibration, PriorByClass, closeness
from hat_tracker_ros.tracking.identity.crops import CropQuality
from hat_tracker_ros.tracking.identity.fusion import Fusion
from hat_tracker_ros.tracking.identity.hat import HistoryAwareTransform
from hat_tracker_ros.tracking.table import TrackTable

MATURE_SAMPLES = 3


class Space(Enum):
    """What was compared. Each has a scale of its own."""

    RAW = auto()  # a crop and a track
    HAT_OF_TWO = auto()  # see HistoryAwareTransform._project
    HAT = auto()
    MEANS = auto()  # a path's latest crops and all of an identity's
    HAT_MEANS = auto()


class Comparison(NamedTuple):
    log_odds: Array  # tracks x detections: are they the same object?
    closeness: dict[Space, Array]  # each of that shape
    features: Array  # the embeddings, normalised
    quality: CropQuality
    samples: Array  # ever taken of each track


class Gallery:
    def __init__(self, hat: HistoryAwareTransform, fusion: Fusion, prior_of: PriorByClass) -> None:
        self.hat, self.fusion, self._prior_of = hat, fusion, prior_of
        self._samples: dict[int, int] = defaultdict(int)  # by ID
        self._calibrations: dict[tuple[int, Space], Calibration] = {}

    def calibration(self, class_id: int, space: Space) -> Calibration:
        """By class too, since a parked car and a dancer do not vary alike."""
        if (class_id, space) not in self._calibrations:
            is_raw = space in (Space.RAW, Space.MEANS)
            self._calibrations[class_id, space] = Calibration(
                self._prior_of(class_id) if is_raw else None
            )
        return self._calibrations[class_id, space]

    def forget_calibrations(self) -> None:
        self._calibrations.clear()

    def knows(self, ids: Array) -> Mask:
        return np.array([track_id in self._samples for track_id in ids.tolist()], bool)

    def remove(self, ids: list[int]) -> None:
        self.hat.remove(ids)
        for track_id in ids:
            self._samples.pop(track_id, None)

    def compare(
        self, table: TrackTable, candidates: Candidates, quality: CropQuality
    ) -> Comparison:
        features = self.hat.normalised(np.asarray(candidates.embeddings))
        samples = np.array([self._samples.get(key, 0) for key in table.ids.tolist()])
        raw, fused = self.hat.compare(features, table.ids.tolist())
        values = {Space.RAW: closeness(raw.T)}
        if self.hat.is_active:
            values[Space.HAT_OF_TWO if len(self.hat) == 2 else Space.HAT] = closeness(fused.T)
        log_odds, known = np.zeros(raw.T.shape), samples > 0
        for class_id in set(table.class_ids[known].tolist()):
            rows = known & (table.class_ids == class_id)
            log_odds[rows] = self._log_odds(class_id, {at: of[rows] for at, of in values.items()})
        maturity = samples / (samples + MATURE_SAMPLES)
        log_odds *= maturity[:, None] * quality.clarity * quality.framing * features.any(axis=1)
        return Comparison(log_odds, values, features, quality, samples)

    def _log_odds(self, class_id: int, values: dict[Space, Array]) -> Array:
        fusion, space = self.fusion, list(values)[-1]
        odds = {
            key: self.calibration(class_id, key).log_odds(value, fusion.border)
            for key, value in values.items()
        }
        # The raw cosine stands in for HAT until HAT has been seen to tell objects apart.
        trust = self.calibration(class_id, space).different.trust
        hat = trust * odds[space] + (1 - trust) * odds[Space.RAW]
        # In a space of few dimensions, a stranger lands beside a known track by chance.
        hat = np.minimum(hat, fusion.odds_per_track * max(len(self.hat), 2))
        result: Array = fusion.raw_weight * odds[Space.RAW] + fusion.hat_weight * hat
        return result

    def learn(self, table: TrackTable, rows: Indices, columns: Indices, seen: Comparison) -> None:
        """Keep the crops `columns`, which the tracks `rows` took."""
        if len(rows):
            # From how they scored before the history took them in.
            mature = np.zeros(len(table), bool)
            mature[: len(seen.samples)] = seen.samples >= MATURE_SAMPLES
            for space, values in seen.closeness.items():
                self.calibrate(table, space, rows, (mature, mature), values[:, columns].T)
            self.hat.store(ids := table.ids[rows].tolist(), seen.features[columns])
            for track_id in ids:
                self._samples[track_id] += 1

    def calibrate(
        self,
        table: TrackTable,
        space: Space,
        rows: Indices,
        counts: tuple[Mask, Mask],
        values: Array,
    ) -> None:
        """`values` holds the closeness of these rows to the first tracks of the table.

        `counts` says which tracks are known well enough to be compared with themselves, and others.
        """
        compared = np.arange(values.shape[1])
        same = rows[:, None] == compared
        # Only a track that was seen in this one's lifetime is surely somebody else.
        different = ~same & (table.stamps[compared, 0] >= table.first_seen[rows, None])
        for class_id in set(table.class_ids[rows].tolist()):
            in_class, calibration = table.class_ids == class_id, self.calibration(class_id, space)
            pairs = in_class[rows, None] & in_class[compared]
            own, others = (
                pairs & same & counts[0][compared],
                pairs & different & counts[1][compared],
            )
            calibration.same.add(values[own], int(own.sum()))
            calibration.different.add(values[others], int(others.any(axis=1).sum()))

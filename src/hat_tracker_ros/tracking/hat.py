"""History-aware transformation of ReID features (HAT): Fisher's discriminant over live tracks."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from hat_tracker_ros.config import TrackerConfig
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.tracking.discriminant import Scatter, discriminant_cosines, shrunk_scatter

_DEFAULTS = TrackerConfig()
SAMPLES_PER_TRACK_TO_START = 4


@dataclass
class _History:
    samples: Array  # newest first
    average: Array

    @cached_property
    def scatter(self) -> Scatter:
        return shrunk_scatter(self.samples)


class HistoryAwareTransform:
    """Compares embeddings with tracks in the space that best separates those tracks' histories.

    Embeddings of zeros or NaN are not stored and, like tracks with no history, have similarity 0.
    """

    def __init__(
        self,
        history: int = _DEFAULTS.hat_history,
        decay: float = _DEFAULTS.hat_decay,
        alpha: float = _DEFAULTS.hat_alpha,
        momentum: float = _DEFAULTS.hat_momentum,
    ) -> None:
        self._config = TrackerConfig(
            hat_history=history, hat_decay=decay, hat_alpha=alpha, hat_momentum=momentum
        )
        self._weights = (decay ** np.arange(history)).astype(np.float32)
        self._tracks: dict[int, _History] = {}
        self._thread_pools = ThreadpoolController()

    def add(self, track_ids: Iterable[int], embeddings: ArrayLike) -> None:
        """Store one frame's matched embeddings, a row for each ID."""
        ids, features = list(track_ids), self._normalised(embeddings)
        if len(ids) != len(features):
            raise InputError(f"got {len(ids)} track IDs for {len(features)} embeddings")
        for track_id, feature in zip(ids, features, strict=True):
            if not feature.any():
                continue
            old = self._tracks.get(track_id) or _History(features[:0], feature)
            self._tracks[track_id] = _History(
                np.vstack([feature, old.samples[: self._config.hat_history - 1]]),
                old.average + self._config.hat_momentum * (feature - old.average),
            )

    def remove(self, track_ids: Iterable[int]) -> None:
        for track_id in track_ids:
            self._tracks.pop(track_id, None)

    def similarity(self, embeddings: ArrayLike, track_ids: Iterable[int]) -> Array:
        """Return the paper's fused Sim*, detections x tracks, from -1 to 1."""
        ids, queries = list(track_ids), self._normalised(embeddings)
        result = np.zeros((len(queries), len(ids)), np.float32)
        known = [column for column, track_id in enumerate(ids) if track_id in self._tracks]
        if not known or not len(queries):
            return result
        averages = self._normalised([self._tracks[ids[column]].average for column in known])
        # NumPy's and SciPy's BLAS threads spin against each other and against the detector's.
        with self._thread_pools.limit(limits=1, user_api="blas"):
            fused = queries @ averages.T
            if self._can_transform():
                fused += self._config.hat_alpha * (self._transformed(queries, averages) - fused)
        result[:, known] = fused * queries.any(axis=1, keepdims=True)
        return result

    def _can_transform(self) -> bool:
        tracks = len(self._tracks)
        samples = sum(len(track.samples) for track in self._tracks.values())
        enough = tracks > 1 and samples > SAMPLES_PER_TRACK_TO_START * tracks
        return enough and self._config.hat_alpha > 0

    def _transformed(self, queries: Array, averages: Array) -> Array:
        histories = self._tracks.values()
        centroids = np.stack([self._centroid(track.samples) for track in histories])
        scatters = [track.scatter for track in histories]
        return discriminant_cosines(scatters, centroids, queries, averages)

    def _centroid(self, samples: Array) -> Array:
        weights = self._weights[: len(samples)]
        result: Array = weights @ samples / weights.sum()
        return result

    def _normalised(self, embeddings: ArrayLike) -> Array:
        features = np.asarray(embeddings, np.float32)
        if features.shape == (0,):
            return features.reshape(0, 0)
        if features.ndim != 2:
            raise InputError(f"embeddings must have shape (N, d), got {features.shape}")
        self.check_width(features)
        lengths = np.linalg.norm(features, axis=1, keepdims=True)
        usable = np.isfinite(lengths) & (lengths > 0)
        result: Array = np.divide(features, lengths, out=np.zeros_like(features), where=usable)
        return result

    def check_width(self, embeddings: Array) -> None:
        """Refuse embeddings that cannot be compared with the stored ones."""
        stored = next(iter(self._tracks.values()), None)
        if stored and len(embeddings) and embeddings.shape[1] != len(stored.average):
            raise InputError(
                f"embeddings must have {len(stored.average)} values each, like the stored ones, "
                f"got {embeddings.shape[1]}"
            )

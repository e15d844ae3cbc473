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
from hat_tracker_ros.tracking.discriminant import (
    Scatter,
    WithinClass,
    discriminant_cosines,
    shrunk_scatter,
)

_DEFAULTS = TrackerConfig()
SAMPLES_PER_TRACK_TO_START = 4


def has_direction(embeddings: Array) -> Array:
    squares = np.einsum("ij,ij->i", embeddings, embeddings)
    result: Array = np.isfinite(squares) & (squares > 0)
    return result


@dataclass
class _History:
    samples: Array  # newest first
    average: Array
    centroid: Array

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
        refit: float = _DEFAULTS.hat_refit,
    ) -> None:
        self._config = TrackerConfig(
            hat_history=history,
            hat_decay=decay,
            hat_alpha=alpha,
            hat_momentum=momentum,
            hat_refit=refit,
        )
        self._weights = (decay ** np.arange(history)).astype(np.float32)
        self._tracks: dict[int, _History] = {}
        self._within: WithinClass | None = None
        self._changes = 0  # samples added and removed since that was fitted
        self._thread_pools = ThreadpoolController()

    @classmethod
    def from_config(cls, config: TrackerConfig) -> "HistoryAwareTransform":
        fusing = (config.hat_history, config.hat_decay, config.hat_alpha)
        return cls(*fusing, config.hat_momentum, config.hat_refit)

    def add(self, track_ids: Iterable[int], embeddings: ArrayLike) -> None:
        """Store one frame's matched embeddings, a row for each ID."""
        ids, features = list(track_ids), self._normalised(embeddings)
        if len(ids) != len(features):
            raise InputError(f"got {len(ids)} track IDs for {len(features)} embeddings")
        for track_id, feature in zip(ids, features, strict=True):
            if not feature.any():
                continue
            old = self._tracks.get(track_id) or _History(features[:0], feature, feature)
            samples = np.concatenate([feature[None], old.samples[: self._config.hat_history - 1]])
            average = old.average + self._config.hat_momentum * (feature - old.average)
            weights = self._weights[: len(samples)]
            self._tracks[track_id] = _History(samples, average, weights @ samples / weights.sum())
            self._changes += 1

    def remove(self, track_ids: Iterable[int]) -> None:
        for track_id in track_ids:
            if track_id in self._tracks:
                self._changes += len(self._tracks.pop(track_id).samples)
        if not self._tracks:
            self._within = None

    def similarity(self, embeddings: ArrayLike, track_ids: Iterable[int]) -> Array:
        """Return the paper's fused Sim*, detections x tracks, from -1 to 1."""
        return self.cosines(embeddings, track_ids)[1]

    def cosines(self, embeddings: ArrayLike, track_ids: Iterable[int]) -> tuple[Array, Array]:
        """Return the raw cosine and Sim*."""
        ids, queries = list(track_ids), self._normalised(embeddings)
        result = np.zeros((2, len(queries), len(ids)), np.float32)
        known = [column for column, track_id in enumerate(ids) if track_id in self._tracks]
        if known and len(queries):
            averages = self._normalised([self._tracks[ids[column]].average for column in known])
            # NumPy's and SciPy's BLAS threads spin against each other and against the detector's.
            with self._thread_pools.limit(limits=1, user_api="blas"):
                raw = fused = queries @ averages.T
                if self.is_active:
                    fused = raw + self._config.hat_alpha * (self._project(queries, averages) - raw)
            result[:, :, known] = np.stack([raw, fused]) * queries.any(axis=1, keepdims=True)
        return result[0], result[1]

    def __contains__(self, track_id: int) -> bool:
        return track_id in self._tracks

    def __len__(self) -> int:
        return len(self._tracks)

    @property
    def is_active(self) -> bool:
        """Whether there is history enough to transform; until then Sim* is the raw cosine."""
        samples = sum(len(track.samples) for track in self._tracks.values())
        enough = len(self) > 1 and samples > SAMPLES_PER_TRACK_TO_START * len(self)
        return enough and self._config.hat_alpha > 0

    def _project(self, queries: Array, averages: Array) -> Array:
        histories = self._tracks.values()
        # S_W drifts slowly and is the whole cost, while the centroids are always current.
        if self._within is None or self._changes > self._config.hat_refit * self._within.count:
            self._within, self._changes = WithinClass([track.scatter for track in histories]), 0
        centroids = np.array([track.centroid for track in histories])
        return discriminant_cosines(self._within, centroids, queries, averages)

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

"""History-aware transformation of ReID features (HAT): Fisher's discriminant over live tracks."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from hat_tracker_ros.config import TrackerConfig
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.tracking.identity.discriminant import (
    Pool,
    Scatter,
    WithinClass,
    cosines_in_span,
    shrunk_scatter,
)

_DEFAULTS = TrackerConfig()
SAMPLES_PER_TRACK_TO_START = 4
# A refit is spread over frames, so that no one frame takes several times as long as the rest.
SAMPLES_PER_REFIT_STEP = 400
MAX_REFIT_STEPS = 6


@dataclass
class _History:
    samples: Array  # newest first
    average: Array
    direction: Array  # of the average
    centroid: Array
    solved: Array | None = None  # the centroid, less the origin, times S_W^-1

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
        self._weight_sums = self._weights.cumsum()
        self._tracks: dict[int, _History] = {}
        self._within: WithinClass | None = None
        self._refitting: Iterator[WithinClass | None] | None = None
        self._samples = 0
        self._changes = 0  # samples added and removed since the latest fit began
        self._blas = ThreadpoolController().select(user_api="blas").lib_controllers

    @classmethod
    def from_config(cls, config: TrackerConfig) -> "HistoryAwareTransform":
        fusing = (config.hat_history, config.hat_decay, config.hat_alpha)
        return cls(*fusing, config.hat_momentum, config.hat_refit)

    def add(self, track_ids: Iterable[int], embeddings: ArrayLike) -> None:
        """Store one frame's matched embeddings, a row for each ID."""
        self.store(list(track_ids), self.normalised(embeddings))

    def store(self, ids: list[int], features: Array) -> None:
        """`add`, for embeddings that are `normalised` already."""
        if len(ids) != len(features):
            raise InputError(f"got {len(ids)} track IDs for {len(features)} embeddings")
        for row in np.flatnonzero(features.any(axis=1)).tolist():
            feature = features[row]
            old = self._tracks.get(ids[row]) or _History(features[:0], feature, feature, feature)
            samples = np.concatenate([feature[None], old.samples[: self._config.hat_history - 1]])
            average = old.average + self._config.hat_momentum * (feature - old.average)
            direction = average / (math.sqrt(average @ average) or 1)
            centroid = self._weights[: len(samples)] @ samples / self._weight_sums[len(samples) - 1]
            self._tracks[ids[row]] = _History(samples, average, direction, centroid)
            self._samples += len(samples) - len(old.samples)
            self._changes += 1

    def remove(self, track_ids: Iterable[int]) -> None:
        for track_id in track_ids:
            if track_id in self._tracks:
                count = len(self._tracks.pop(track_id).samples)
                self._samples -= count
                self._changes += count
        if not self._tracks:
            self._within = self._refitting = None

    def similarity(self, embeddings: ArrayLike, track_ids: Iterable[int]) -> Array:
        """Return the paper's fused Sim*, detections x tracks, from -1 to 1."""
        return self.cosines(embeddings, track_ids)[1]

    def cosines(self, embeddings: ArrayLike, track_ids: Iterable[int]) -> tuple[Array, Array]:
        """Return the raw cosine and Sim*."""
        return self.compare(self.normalised(embeddings), list(track_ids))

    def compare(self, features: Array, ids: list[int]) -> tuple[Array, Array]:
        """`cosines`, for embeddings that are `normalised` already."""
        result = np.zeros((2, len(features), len(ids)), np.float32)
        known = [column for column, track_id in enumerate(ids) if track_id in self._tracks]
        if known and len(features):
            averages = np.array([self._tracks[ids[column]].direction for column in known])
            rows = np.flatnonzero(features.any(axis=1))
            raw = fused = features[rows] @ averages.T
            if self.is_active and len(rows):
                fused = self.transformed(features[rows], averages)
            result[:, rows[:, None], known] = raw, fused
        return result[0], result[1]

    def transformed(self, features: Array, others: Array) -> Array:
        """Sim* between any normalised embeddings, while `is_active`."""
        with self._one_thread():
            raw = features @ others.T
            result: Array = raw + self._config.hat_alpha * (self._project(features, others) - raw)
        return result

    def __contains__(self, track_id: int) -> bool:
        return track_id in self._tracks

    def __len__(self) -> int:
        return len(self._tracks)

    @property
    def is_active(self) -> bool:
        """Whether there is history enough to transform; until then Sim* is the raw cosine."""
        enough = len(self) > 1 and self._samples > SAMPLES_PER_TRACK_TO_START * len(self)
        return enough and self._config.hat_alpha > 0

    @contextmanager
    def _one_thread(self) -> Iterator[None]:
        """NumPy's and SciPy's BLAS threads spin against each other and against the detector's."""
        # threadpoolctl's own `limit` describes every library anew, at a tenth of a frame's time.
        counts = [library.get_num_threads() for library in self._blas]
        try:
            for library in self._blas:
                library.set_num_threads(1)
            yield
        finally:
            for library, count in zip(self._blas, counts, strict=True):
                library.set_num_threads(count)

    def _project(self, queries: Array, averages: Array) -> Array:
        within, histories = self._fitted(), list(self._tracks.values())
        points = np.concatenate([queries, averages]) - within.origin
        # Two classes span a line, on which any stranger has cosine +-1 with both. Spanning the
        # points themselves keeps the whole whitened space, and so what sets a stranger apart.
        if (len(points) if len(histories) == 2 else len(histories) - 1) > points.shape[1]:
            directions = np.eye(points.shape[1], dtype=np.float32)  # the same span, at less cost
            solved = within.solve(directions)
        elif len(histories) == 2:
            directions, solved = points, within.solve(points)
        else:
            directions, solved = _between_classes(histories, within)
        return cosines_in_span(directions, solved, points, len(queries))

    def _fitted(self) -> WithinClass:
        """S_W drifts slowly and is the whole cost, while the centroids are always current."""
        allowed = self._config.hat_refit * self._within.count if self._within else -1
        if not self._refitting and self._changes > allowed:
            steps = min(math.ceil(self._samples / SAMPLES_PER_REFIT_STEP), MAX_REFIT_STEPS)
            self._refitting = _fit(list(self._tracks.values()), steps if allowed > 0 else 1)
            self._changes = 0
        if self._refitting and (within := next(self._refitting)):
            self._within, self._refitting = within, None
            for track in self._tracks.values():
                track.solved = None
        assert self._within
        return self._within

    def normalised(self, embeddings: ArrayLike) -> Array:
        """Rows of length 1, or of zeros where an embedding is unusable."""
        features = np.asarray(embeddings, np.float32)
        if features.shape == (0,):
            return features.reshape(0, 0)
        if features.ndim != 2:
            raise InputError(f"embeddings must have shape (N, d), got {features.shape}")
        self.check_width(features)
        norms = lengths(features)
        result: Array = features / np.where(norms > 0, norms, 1)[:, None]
        result[norms == 0] = 0
        return result

    def check_width(self, embeddings: Array) -> None:
        """Refuse embeddings that cannot be compared with the stored ones."""
        stored = next(iter(self._tracks.values()), None)
        if stored and len(embeddings) and embeddings.shape[1] != len(stored.average):
            raise InputError(
                f"embeddings must have {len(stored.average)} values each, like the stored ones, "
                f"got {embeddings.shape[1]}"
            )


def lengths(embeddings: Array) -> Array:
    """0 for one that is not finite."""
    norms = np.sqrt(np.einsum("ij,ij->i", embeddings, embeddings))
    return np.where(np.isfinite(norms), norms, 0)


def _fit(histories: list[_History], steps: int) -> Iterator[WithinClass | None]:
    """Do a part of the work at each call. The last yields the result; one step means at once."""
    pool = Pool(sum(len(track.samples) for track in histories), len(histories[0].average))
    for first in range(min(steps, len(histories))):
        pool.add([track.scatter for track in histories[first::steps]])
        if steps > 1:
            yield None
    yield WithinClass(pool)


def _between_classes(histories: list[_History], within: WithinClass) -> tuple[Array, Array]:
    """The differences between the centroids, and those times S_W^-1."""
    changed = [track for track in histories if track.solved is None]
    if changed:
        rows = within.solve(np.array([track.centroid for track in changed]) - within.origin)
        for track, row in zip(changed, rows, strict=True):
            track.solved = row
    both = np.array([(track.centroid, track.solved) for track in histories])
    differences = both[1:] - both.sum(axis=0) / len(both)
    return differences[:, 0], differences[:, 1]

"""The tracker: the life of tracks, frame by frame."""

import itertools
import math
from collections.abc import Collection, Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit

from hat_tracker_ros.config import TrackerConfig
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.tracking.appearance import add_appearance
from hat_tracker_ros.tracking.association import choose_births, match_by_links
from hat_tracker_ros.tracking.boxes import Array, sizes, warp
from hat_tracker_ros.tracking.bytessm import match_by_overlap
from hat_tracker_ros.tracking.classes import ClassGroups
from hat_tracker_ros.tracking.hat import HistoryAwareTransform
from hat_tracker_ros.tracking.network import ExportedNetwork, Network
from hat_tracker_ros.tracking.scene import describe, detection_traits
from hat_tracker_ros.tracking.score_scale import ScoreScale
from hat_tracker_ros.tracking.table import TrackTable
from hat_tracker_ros.tracking.types import Detections, Tracks, TrackState, TrackStates

# A stamp further back than this is a new recording; a nearer one counts as no time passing.
REWIND_SECONDS = 1.0
# A slow detector must not lose the tracks that it saw in its previous frame.
LONGEST_FRAME_INTERVAL = 5.0
LARGEST_COORDINATE = 1e7


class Tracker:
    """Gives lasting IDs to detections.

    `score_scale` maps the detector's scores onto the scale of the config's thresholds. A track
    keeps to its class, or to its set among `confusable_classes`, where its label goes by vote.
    Trackers that share an `id_source`, such as one `itertools.count(1)`, never give the same ID.
    `network` stands in for the configured weights, as in training.
    """

    def __init__(
        self,
        config: TrackerConfig | None = None,
        *,
        score_scale: ScoreScale | None = None,
        confusable_classes: Iterable[Collection[int]] = (),
        id_source: Iterator[int] | None = None,
        network: Network | None = None,
    ) -> None:
        self._config = config = config or TrackerConfig()
        self._score_scale = score_scale or ScoreScale()
        self._classes = ClassGroups(confusable_classes)
        self._id_source = id_source or itertools.count(1)
        self._network = network or ExportedNetwork(config.weights)
        self._certain_birth = logit(config.instant_id_chance)
        self._hat = HistoryAwareTransform(
            config.hat_history, config.hat_decay, config.hat_alpha, config.hat_momentum
        )
        self._no_tracks = TrackTable.empty(self._network.history_length)
        self._table = self._ended = self._no_tracks
        self._stamp: float | None = None

    def update(
        self, detections: Detections, stamp: float, camera_motion: ArrayLike | None = None
    ) -> Tracks:
        """Take one frame's detections, and return the confirmed tracks seen in it.

        `stamp` is in seconds. `camera_motion` is a 2 x 3 affine from the previous frame's pixels
        to this one's. Boxes with no area or with NaN are skipped.
        """
        affine = self._check(detections, stamp, camera_motion)
        input_rows, detections, confidence = self._usable(detections)
        stamp, interval = self._advance_to(float(stamp))
        if affine is not None:
            self._table.boxes = warp(self._table.boxes, affine)

        traits = detection_traits(detections.boxes, confidence, interval or 0.0)
        rows, matched, birth_logits = self._associate(detections, confidence, traits, stamp)
        self._table.observe(rows, detections[matched], traits[matched], stamp)

        births = choose_births(detections, confidence, matched, self._classes, self._config)
        if len(births):
            born_rows = self._start(detections[births], traits[births], stamp)
            certain = (birth_logits[births] > self._certain_birth) | (interval is None)
            rows = np.concatenate([rows, born_rows[certain]])
            matched = np.concatenate([matched, births[certain]])
        self._confirm(rows)

        ids = self._table.ids[rows]
        if detections.embeddings is not None:
            strong = confidence[matched] >= self._config.high_score
            self._hat.add(ids[strong].tolist(), detections.embeddings[matched[strong]])
        order = np.argsort(ids)
        matched = matched[order]
        return Tracks(
            ids[order],
            detections.boxes[matched],
            detections.scores[matched],
            self._table.class_ids[rows[order]],
            input_rows[matched],
        )

    def states(self) -> TrackStates:
        """Every confirmed track: seen, lost, and those that ended in the latest frame."""
        table = self._table[self._table.confirmed] + self._ended
        states = np.where(table.visible, TrackState.TRACKED.value, TrackState.LOST.value)
        states[len(table) - len(self._ended) :] = TrackState.ENDED.value
        now = self._stamp or 0.0
        return TrackStates(
            ids=table.ids,
            states=states,
            class_ids=table.class_ids,
            scores=table.scores,
            boxes=table.boxes[:, 0],
            predicted_boxes=table.predicted_boxes,
            velocities=table.velocities(),
            ages=np.maximum(now - table.first_seen, 0),
            seconds_since_seen=np.maximum(now - table.stamps[:, 0], 0),
        )

    def reset(self) -> None:
        """Forget all tracks. Their IDs are not given out again."""
        self._keep(np.zeros(len(self._table), bool))
        self._ended = self._no_tracks
        self._stamp = None

    def _check(
        self, detections: Detections, stamp: float, camera_motion: ArrayLike | None
    ) -> Array | None:
        """Refuse bad arguments before anything changes, and return the camera's affine."""
        if not math.isfinite(stamp):
            raise InputError(f"stamp must be a finite number of seconds, got {stamp}")
        if detections.embeddings is not None:
            self._hat.check_width(detections.embeddings)
        if camera_motion is None:
            return None
        affine = np.asarray(camera_motion, float)
        if affine.shape != (2, 3) or not np.isfinite(affine).all():
            raise InputError(f"camera_motion must be a finite 2 x 3 affine, got {affine.tolist()}")
        if np.linalg.det(affine[:, :2]) <= 0:
            raise InputError(f"camera_motion must not flatten or mirror, got {affine.tolist()}")
        return affine

    def _usable(self, detections: Detections) -> tuple[Array, Detections, Array]:
        """Return the rows worth tracking, those detections, and their common-scale scores."""
        confidence = self._score_scale.to_common(detections.scores)
        finite = (np.abs(detections.boxes) < LARGEST_COORDINATE).all(axis=1)
        rows = np.flatnonzero(finite & (confidence >= self._config.low_score))
        boxes = detections.boxes[rows]
        # The networks work in float32, where a box must still have a size.
        rows = rows[(sizes(boxes) > 1e-5 * (0.1 + np.abs(boxes[:, :2]))).all(axis=1)]
        return rows, detections[rows], confidence[rows]

    def _advance_to(self, stamp: float) -> tuple[float, float | None]:
        """End the tracks that have expired; return the time, and the interval unless starting."""
        table, previous = self._table, self._stamp
        if previous is None or stamp < previous - REWIND_SECONDS:
            self._stamp = stamp
            self._keep(np.zeros(len(table), bool))
            return stamp, None
        self._stamp = stamp = max(stamp, previous)
        unseen_for = stamp - table.stamps[:, 0]
        remembered = table.confirmed & (unseen_for <= self._config.max_lost_seconds)
        self._keep(remembered | table.visible & (unseen_for <= LONGEST_FRAME_INTERVAL))
        return stamp, stamp - previous

    def _keep(self, alive: Array) -> None:
        self._ended = self._no_tracks
        if not alive.all():
            self._ended = self._table[~alive & self._table.confirmed]
            self._table = self._table[alive]
            self._hat.remove(self._ended.ids.tolist())

    def _associate(
        self, detections: Detections, confidence: Array, traits: Array, stamp: float
    ) -> tuple[Array, Array, Array]:
        """Return the matched rows of tracks and of detections, and all birth logits."""
        table, config = self._table, self._config
        compatible = self._classes.compatible(table.class_ids, detections.class_ids)
        scene = describe(table, detections.boxes, traits, compatible, stamp)
        judgement = self._network.judge(scene)
        table.predicted_boxes = judgement.predicted_boxes.astype(float)

        def appearance(gain: Array, weight: float) -> None:
            add_appearance(gain, table.ids, detections.embeddings, self._hat, weight)

        if config.association == "bytessm":
            errors = judgement.expected_errors
            matches = match_by_overlap(
                table, errors, detections.boxes, confidence, compatible, appearance, config
            )
        else:
            matches = match_by_links(table, scene, judgement.link_logits, appearance, config)
        return (*matches, judgement.birth_logits)

    def _start(self, seen: Detections, traits: Array, stamp: float) -> Array:
        first_row = len(self._table)
        self._table += TrackTable.born(seen, traits, stamp, self._network.history_length)
        return np.arange(first_row, len(self._table))

    def _confirm(self, rows: Array) -> None:
        new = rows[~self._table.confirmed[rows]]
        self._table.ids[new] = list(itertools.islice(self._id_source, len(new)))
        self._table.confirmed[new] = True

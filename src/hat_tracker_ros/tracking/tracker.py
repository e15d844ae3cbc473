"""The tracker: the life of tracks, frame by frame."""

import itertools
import math
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hat_tracker_ros.config import TrackerConfig
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.limits import MOST_DETECTIONS, MOST_TRACKS, check_detection_count
from hat_tracker_ros.tracking.appearance import Appearance, Comparison
from hat_tracker_ros.tracking.association import choose_births, logit, match_by_links
from hat_tracker_ros.tracking.boxes import Array, are_sound, checked_affine, warp
from hat_tracker_ros.tracking.classes import ClassGroups
from hat_tracker_ros.tracking.crops import crop_quality
from hat_tracker_ros.tracking.fusion import Fusion
from hat_tracker_ros.tracking.hat import HistoryAwareTransform
from hat_tracker_ros.tracking.identity import settle_identities
from hat_tracker_ros.tracking.neighbours import Overlaps, find_overlaps
from hat_tracker_ros.tracking.network import ExportedNetwork, Network
from hat_tracker_ros.tracking.papers import match_by_overlap, match_by_similarity
from hat_tracker_ros.tracking.scene import describe, detection_traits
from hat_tracker_ros.tracking.score_scale import ScoreScale
from hat_tracker_ros.tracking.table import TrackTable
from hat_tracker_ros.tracking.types import Detections, Tracks, TrackState, TrackStates

# A stamp further back than this is a new recording; a nearer one counts as no time passing.
REWIND_SECONDS = 1.0
# A slow detector must not lose the tracks that it saw in its previous frame.
LONGEST_FRAME_INTERVAL = 5.0
MOST_REMEMBERED = 64  # lost tracks that are kept for their appearance alone


class _Frame(NamedTuple):
    """The detections worth tracking, and what is worked out from them alone."""

    detections: Detections
    input_rows: Array
    confidence: Array  # their scores on the common scale
    groups: Array  # of their classes
    overlaps: Overlaps
    traits: Array
    stamp: float


class Tracker:
    """Gives lasting IDs to detections.

    `score_scale` maps the detector's scores onto the scale of the config's thresholds. A track
    keeps to its class, or to its set among `confusable_classes`, where its label goes by vote.
    Trackers that share an `id_source`, such as one `itertools.count(1)`, never give the same ID.
    `network` and `fusion` stand in for the configured weights and the fitted constants.
    """

    def __init__(
        self,
        config: TrackerConfig | None = None,
        *,
        score_scale: ScoreScale | None = None,
        confusable_classes: Iterable[Collection[int]] = (),
        id_source: Iterator[int] | None = None,
        network: Network | None = None,
        fusion: Fusion | None = None,
    ) -> None:
        self._config = config = config or TrackerConfig()
        self._score_scale = score_scale or ScoreScale()
        self._classes = ClassGroups(confusable_classes)
        self._id_source = id_source or itertools.count(1)
        self._network = network or ExportedNetwork(config.weights)
        self._hat = HistoryAwareTransform.from_config(config)
        self._fusion = fusion or Fusion()
        self._appearance = Appearance(self._hat, self._fusion)
        self._no_tracks = TrackTable.empty(self._network.history_length)
        self._table = self._ended = self._no_tracks
        self._stamp: float | None = None
        self._skipped = {"boxes": 0, "embeddings": 0}

    def update(
        self, detections: Detections, stamp: float, camera_motion: ArrayLike | None = None
    ) -> Tracks:
        """Take one frame's detections, and return the confirmed tracks seen in it.

        `stamp` is in seconds. `camera_motion` is a 2 x 3 affine from the previous frame's pixels
        to this one's. Boxes with no area or with NaN are skipped.
        """
        self._check(detections, stamp)
        affine = None if camera_motion is None else checked_affine(camera_motion)
        stamp, interval, followed = self._advance_to(float(stamp))
        frame, config = self._study(detections, stamp, interval or 0.0), self._config
        detections, traits = frame.detections, frame.traits
        if affine is not None:
            # Over a long memory, zooming would carry a box off to any size.
            self._table.boxes[followed] = warp(self._table.boxes[followed], affine)

        looks = self._compare_looks(frame)
        rows, matched, birth_logits = self._associate(frame, followed, looks)
        self._table.observe(rows, detections[matched], traits[matched], stamp)

        ready = np.ones(len(rows), bool)  # for an ID
        births = choose_births(
            detections.scores, frame.confidence, frame.groups, frame.overlaps, matched, config
        )
        if len(births):
            rows = np.concatenate([rows, self._start(detections[births], traits[births], stamp)])
            matched = np.concatenate([matched, births])
            certain = birth_logits[births] > logit(config.instant_id_chance)
            ready = np.concatenate([ready, certain | (interval is None)])
        if looks:
            self._identify(rows, matched, ready, looks, stamp)
        else:
            self._confirm(rows[ready])

        named = self._table.confirmed[rows].nonzero()[0]
        named = named[self._table.ids[rows[named]].argsort()]
        rows, matched = rows[named], matched[named]
        ids = self._table.ids[rows]
        if detections.embeddings is not None and config.association != "learned":
            strong = frame.confidence[matched] >= config.high_score
            self._hat.add(ids[strong].tolist(), detections.embeddings[matched[strong]])
        boxes, scores = detections.boxes[matched], detections.scores[matched]
        return Tracks(ids, boxes, scores, self._table.class_ids[rows], frame.input_rows[matched])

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

    def statistics(self) -> dict[str, int | bool]:
        """The tracks now lost, whether HAT transforms now, and the unusable input so far."""
        return {
            "tracks_lost": int((self._table.confirmed & ~self._table.visible).sum()),
            "hat_active": self._hat.is_active,
            **{f"{name}_skipped": count for name, count in self._skipped.items()},
        }

    def adjust(self, config: TrackerConfig, score_scale: ScoreScale | None = None) -> None:
        """Use these thresholds from now on. The weights and HAT stay as they are."""
        self._config, self._score_scale = config, score_scale or self._score_scale

    def reset(self) -> None:
        """Forget all tracks. Their IDs are not given out again."""
        self._keep(np.zeros(len(self._table), bool))
        self._ended = self._no_tracks
        self._stamp = None
        self._appearance = Appearance(self._hat, self._fusion)

    def _check(self, detections: Detections, stamp: float) -> None:
        """Refuse bad arguments before anything changes."""
        check_detection_count(len(detections))
        if not math.isfinite(stamp):
            raise InputError(f"stamp must be a finite number of seconds, got {stamp}")
        if detections.embeddings is not None:
            self._hat.check_width(detections.embeddings)
        elif len(detections) and self._config.association == "appearance":
            raise InputError("tracker.association is appearance, which needs embeddings")

    def _study(self, detections: Detections, stamp: float, interval: float) -> _Frame:
        confidence = self._score_scale.to_common(detections.scores)
        is_sound = are_sound(detections.boxes) & ~np.isnan(confidence)
        self._skipped["boxes"] += len(detections) - int(np.count_nonzero(is_sound))
        rows = (is_sound & (confidence >= self._config.low_score)).nonzero()[0]
        detections, confidence = detections[rows], confidence[rows]
        groups, overlaps = self._classes.of(detections.class_ids), find_overlaps(detections.boxes)
        traits = detection_traits(detections.boxes, confidence, overlaps, interval)
        return _Frame(detections, rows, confidence, groups, overlaps, traits, stamp)

    def _advance_to(self, stamp: float) -> tuple[float, float | None, Array]:
        """End the tracks that have expired.

        Returns the time, the interval unless starting, and the rows of the tracks that motion can
        still find. The others are known by appearance alone.
        """
        table, previous, config = self._table, self._stamp, self._config
        if previous is None or stamp < previous - REWIND_SECONDS:
            self._stamp = stamp
            self._keep(np.zeros(len(table), bool))
            return stamp, None, np.arange(0)
        self._stamp = stamp = max(stamp, previous)
        unseen_for = stamp - table.stamps[:, 0]
        followed = table.confirmed & (unseen_for <= config.max_lost_seconds)
        followed |= table.visible & (unseen_for <= LONGEST_FRAME_INTERVAL)
        remembered = ~followed & (table.samples > 0) & (unseen_for <= config.memory_seconds)
        alive = followed | _latest(remembered, unseen_for, MOST_REMEMBERED)
        alive = _latest(alive, unseen_for, MOST_TRACKS - MOST_DETECTIONS)
        self._keep(alive)
        return stamp, stamp - previous, followed[alive].nonzero()[0]

    def _keep(self, alive: Array) -> None:
        self._ended = self._no_tracks
        if np.count_nonzero(alive) < len(alive):
            self._ended = self._table[~alive & self._table.confirmed]
            self._table = self._table[alive]
            self._hat.remove(self._ended.ids.tolist())

    def _compare_looks(self, frame: _Frame) -> Comparison | None:
        config, detections = self._config, frame.detections
        if detections.embeddings is None:
            return None
        features = self._hat.normalised(detections.embeddings)
        usable = np.asarray(features.any(axis=1))
        is_strong = frame.confidence >= config.high_score
        self._skipped["embeddings"] += int(np.count_nonzero(is_strong & ~usable))
        if config.association != "learned" or not config.appearance_weight:
            return None
        quality = crop_quality(detections, frame.overlaps, usable, self._fusion.hidden_share)
        return self._appearance.compare(
            self._table, features, quality, frame.stamp, config.appearance_weight
        )

    def _associate(
        self, frame: _Frame, followed: Array, looks: Comparison | None
    ) -> tuple[Array, Array, Array]:
        """Return the matched rows of tracks and of detections, and all birth logits."""
        config, detections = self._config, frame.detections
        table = self._table if len(followed) == len(self._table) else self._table[followed]
        groups = self._classes.of(table.class_ids)
        scene = describe(table, detections.boxes, frame.traits, (groups, frame.groups), frame.stamp)
        judgement = self._network.judge(scene)
        self._table.predicted_boxes[followed] = judgement.predicted_boxes

        if config.association == "learned":
            logits = judgement.link_logits
            if looks:
                pairs = followed[scene.pair_tracks], scene.pair_detections
                logits = logits + self._fusion.link_weight * looks.log_odds[pairs]
            rows, columns = match_by_links(table, scene, logits, config)
        else:
            compatible = groups[:, None] == frame.groups
            similarity = np.zeros(compatible.shape)
            if detections.embeddings is not None:
                similarity = self._hat.similarity(detections.embeddings, table.ids.tolist()).T
            given = (frame.confidence, compatible, similarity, config)
            if config.association == "appearance":
                rows, columns = match_by_similarity(*given)
            else:
                rows, columns = match_by_overlap(table, judgement, detections.boxes, *given)
        return followed[rows], columns, judgement.birth_logits

    def _identify(
        self, rows: Array, matched: Array, ready: Array, looks: Comparison, stamp: float
    ) -> None:
        """Give returning tracks their old IDs and strangers new ones, and learn their looks."""
        if not len(rows):
            return
        table = self._table
        log_odds = np.zeros((len(rows), len(table)))
        log_odds[:, : len(looks.log_odds)] = looks.log_odds[:, matched].T
        groups = self._classes.of(table.class_ids)
        allowed = groups[rows, None] == groups
        waiting, moved = settle_identities(table, rows, log_odds, allowed, stamp, self._fusion)
        self._confirm(rows[ready & ~waiting])
        if not moved:  # an exchange leaves this frame's comparison in the wrong rows
            named = table.confirmed[rows]
            self._appearance.learn(table, rows[named], matched[named], looks, stamp)

    def _start(self, seen: Detections, traits: Array, stamp: float) -> Array:
        first_row = len(self._table)
        self._table += TrackTable.born(seen, traits, stamp, self._network.history_length)
        return np.arange(first_row, len(self._table))

    def _confirm(self, rows: Array) -> None:
        new = rows[~self._table.confirmed[rows]]
        if len(new):
            self._table.ids[new] = list(itertools.islice(self._id_source, len(new)))
            self._table.confirmed[new] = True


def _latest(chosen: Array, unseen_for: Array, most: int) -> Array:
    """Thin a mask over the tracks to those seen most recently."""
    if len(chosen) > most:
        rows = np.flatnonzero(chosen)
        chosen[rows[np.argsort(unseen_for[rows], kind="stable")[most:]]] = False
    return chosen

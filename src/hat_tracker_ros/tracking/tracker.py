"""The tracker: the life of tracks, frame by frame."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

import numpy as np
from numpy.typing import ArrayLike

from hat_tracker_ros.config import TrackerConfig
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.limits import MAX_DETECTIONS, MAX_TRACKS, check_detection_count
from hat_tracker_ros.tracking.association.births import choose_births
from hat_tracker_ros.tracking.association.learned import Learned, logit
from hat_tracker_ros.tracking.association.network import ExportedNetwork, Network
from hat_tracker_ros.tracking.association.papers import ByAppearance, ByteSsm
from hat_tracker_ros.tracking.association.protocol import Association, Matches, Problem
from hat_tracker_ros.tracking.association.scene import make_scene
from hat_tracker_ros.tracking.boxes import Array, Indices, Mask, are_sound, checked_affine, warp
from hat_tracker_ros.tracking.candidates import Candidates, detection_features
from hat_tracker_ros.tracking.classes import ClassGroups
from hat_tracker_ros.tracking.identity.calibration import PriorByClass, StrangerPrior
from hat_tracker_ros.tracking.identity.fusion import Fusion
from hat_tracker_ros.tracking.identity.gallery import Gallery
from hat_tracker_ros.tracking.identity.hat import HistoryAwareTransform, lengths
from hat_tracker_ros.tracking.identity.reidentifier import Reidentifier
from hat_tracker_ros.tracking.identity.rig import Rig
from hat_tracker_ros.tracking.identity.roster import Roster
from hat_tracker_ros.tracking.identity.target import TargetSearch
from hat_tracker_ros.tracking.neighbours import find_overlaps
from hat_tracker_ros.tracking.score_scale import ScoreScale
from hat_tracker_ros.tracking.table import TrackTable
from hat_tracker_ros.tracking.types import (
    Detections,
    Target,
    TargetState,
    TrackEvent,
    Tracks,
    TrackState,
    TrackStates,
)

# A stamp further back than this is a new recording; a nearer one counts as no time passing.
REWIND_SECONDS = 1.0
# A slow detector must not lose the tracks that it saw in its previous frame.
MAX_FRAME_INTERVAL = 5.0
# Crops are budgeted by the seconds since the frame before: at most this many, or for a first frame.
MAX_BUDGET_SECONDS, FIRST_INTERVAL = 0.25, 1 / 30
TARGET_MISS_SECONDS = 0.3  # for which a missed target is taken to be where it was expected
MAX_REMEMBERED = 64  # lost tracks that are kept for their appearance alone
ASSOCIATIONS: dict[str, Callable[[Reidentifier], Association]] = {
    "learned": Learned,
    "bytessm": lambda identities: ByteSsm(identities.gallery),
    "appearance": lambda identities: ByAppearance(identities.gallery),
}


class Tracker:
    """Gives lasting IDs to detections.

    `score_scale` maps the detector's scores onto the scale of the config's thresholds. A track
    keeps to its class, or to its set among `confusable_classes`, where its label goes by vote.
    Trackers that share an `id_source`, such as one `itertools.count(1)`, never give the same ID.
    Those that share a `rig` also follow one target, and may share identities.
    `stranger_prior` says how alike the embedder makes different objects look, or gives that
    for a class ID.
    `network` and `fusion` stand in for the configured weights and the fitted constants.
    """

    def __init__(
        self,
        config: TrackerConfig | None = None,
        *,
        score_scale: ScoreScale | None = None,
        confusable_classes: Iterable[Collection[int]] = (),
        id_source: Iterator[int] | None = None,
        rig: Rig | None = None,
        stranger_prior: StrangerPrior | PriorByClass | None = None,
        network: Network | None = None,
        fusion: Fusion | None = None,
    ) -> None:
        self._config = config = config or TrackerConfig()
        self._score_scale = score_scale or ScoreScale()
        self._classes = ClassGroups(confusable_classes)
        self._rig = rig or Rig()
        self._roster = Roster(id_source or self._rig.id_source)
        self._network = network or ExportedNetwork(config.weights)
        prior_of = stranger_prior if callable(stranger_prior) else lambda _: stranger_prior
        self._gallery = Gallery(
            HistoryAwareTransform.from_config(config), fusion or Fusion(), prior_of
        )
        self._identities = Reidentifier(self._gallery, self._rig)
        self._association = ASSOCIATIONS[config.association](self._identities)
        self._stamp: float | None = None
        self._image_width: float = math.inf
        self._skipped = {"boxes": 0, "embeddings": 0}
        nothing = self._select(Detections([], []), 0.0, 0.0)
        self._no_tracks = TrackTable.born(nothing, self._network.history_length)
        self._table = self._ended = self._no_tracks

    def update(
        self,
        detections: Detections,
        stamp: float,
        camera_motion: ArrayLike | None = None,
        expected_boxes: Mapping[int, Array] | None = None,
        embed: Callable[[Indices], Array] | None = None,
    ) -> Tracks:
        """Take one frame's detections, and return the confirmed tracks seen in it.

        `stamp` is in seconds. `camera_motion` is a 2 x 3 affine from the previous frame's pixels
        to this one's. `expected_boxes` says, by ID, where optical flow has carried tracks to.
        `embed` gives the embeddings of the detections with these indices; the tracker then asks
        only for those that matter. Boxes with no area or with NaN are skipped.
        """
        self._check(detections, stamp, bool(embed))
        affine = None if camera_motion is None else checked_affine(camera_motion)
        self._roster.begin_frame()
        self._image_width = detections.image_size[0] if detections.image_size else math.inf
        stamp, interval, followed = self._advance_to(float(stamp))
        candidates = self._select(detections, stamp, interval or 0.0)
        problem = self._predict(followed, candidates, affine, expected_boxes or {})
        if embed and len(candidates):
            self._embed(problem, embed, interval)
        rows, columns = self._association.match(problem)
        self._table.observe(followed[rows], candidates[columns])
        seen, ready = self._start(problem, (followed[rows], columns), is_first=interval is None)
        self._association.identify(problem._replace(table=self._table), seen, ready, self._roster)
        tracks = self._tracks(candidates, *seen)
        if self._roster.vacated:
            self._end(np.isin(np.arange(len(self._table)), self._roster.vacated), "merged")
        self._identities.post(self._table, stamp)
        return tracks

    def follow(self, track_id: int | None) -> None:
        """Lock on a track that is seen or lost, or let go."""
        if track_id is None:
            return self._rig.let_go("released")
        if not isinstance(self._association, Learned):
            raise InputError("following a target needs tracker.association to be learned")
        ids = self._table.ids[self._table.confirmed]
        if track_id not in ids.tolist():
            known = ", ".join(map(str, np.sort(ids)[-20:])) or "none"
            raise InputError(f"there is no track with the ID {track_id!r}; the newest now: {known}")
        if self._rig.lock and self._rig.lock.id == track_id and self.target().box is not None:
            return None  # what is known of it stays
        return self._identities.follow(self._table, int((self._table.ids == track_id).argmax()))

    def target(self) -> Target:
        """The followed object, as of the latest frame."""
        if search := self._identities.search:
            return self._target_of(search)
        return Target(TargetState.NONE, reason=self._rig.unlocked_because)

    def _target_of(self, search: TargetSearch) -> Target:
        table, locked, confidence = self._table, search.lock.id, search.paths.confidence
        if len(rows := np.flatnonzero(search.paths.is_held)):
            unseen_for = (self._stamp or 0.0) - table.stamps[rows[0], 0]
            if table.visible[rows[0]] or (
                unseen_for <= TARGET_MISS_SECONDS and self._is_inside(rows[0])
            ):
                boxes = self._boxes(rows) if table.visible[rows[0]] else table.predicted_boxes[rows]
                return Target(TargetState.FOLLOWING, locked, float(confidence[rows[0]]), boxes[0])
        return Target(
            TargetState.SEARCHING, locked, float(confidence[table.visible].max(initial=0))
        )

    def _is_inside(self, row: int) -> bool:
        """Whether it is too far from the image's sides to have left."""
        left, _, right, _ = self._table.predicted_boxes[row]
        return bool(min(left, self._image_width - right) > (right - left) / 2)

    def events(self) -> list[TrackEvent]:
        """The births, returns, changes of ID and ends in the latest `update` or `reset`."""
        return list(self._roster.events)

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
        ).without_stale_motion(self._config.max_lost_seconds)

    def statistics(self) -> dict[str, int | bool]:
        """The tracks now lost, whether HAT transforms now, and the unusable input so far."""
        return {
            "tracks_lost": int((self._table.confirmed & ~self._table.visible).sum()),
            "hat_active": self._gallery.hat.is_active,
            **{f"{name}_skipped": count for name, count in self._skipped.items()},
        }

    def adjust(self, config: TrackerConfig, score_scale: ScoreScale | None = None) -> None:
        """Use these thresholds from now on. The weights and HAT stay as they are."""
        self._config, self._score_scale = config, score_scale or self._score_scale

    def reset(self) -> None:
        """Forget all tracks. Their IDs are not given out again."""
        self._roster.begin_frame()
        self._rig.let_go("reset")
        self._end(np.ones(len(self._table), bool), "reset")
        self._ended = self._no_tracks
        self._stamp = None
        self._gallery.forget_calibrations()

    def _check(self, detections: Detections, stamp: float, can_embed: bool) -> None:
        """Refuse bad arguments before anything changes."""
        check_detection_count(len(detections))
        if not math.isfinite(stamp):
            raise InputError(f"stamp must be a finite number of seconds, got {stamp}")
        if detections.embeddings is not None:
            self._gallery.hat.check_width(detections.embeddings)
        elif len(detections) and self._association.needs_embeddings and not can_embed:
            raise InputError("tracker.association is appearance, which needs embeddings")

    def _select(self, detections: Detections, stamp: float, interval: float) -> Candidates:
        confidence = self._score_scale.to_common(detections.scores)
        is_sound = are_sound(detections.boxes) & ~np.isnan(confidence)
        self._skipped["boxes"] += len(detections) - int(np.count_nonzero(is_sound))
        rows = (is_sound & (confidence >= self._config.low_score)).nonzero()[0]
        found, confidence = detections[rows], confidence[rows]
        embeddings = found.embeddings if len(rows) else None
        if embeddings is not None:
            strong = embeddings[confidence >= self._config.high_score]
            self._skipped["embeddings"] += int(np.count_nonzero(lengths(strong) == 0))
        groups, overlaps = self._classes.of(found.class_ids), find_overlaps(found.boxes)
        features = detection_features(found.boxes, confidence, overlaps, interval)
        given = (found.boxes, found.scores, found.class_ids, embeddings, found.image_size)
        return Candidates(*given, rows, confidence, groups, features, overlaps, stamp)

    def _advance_to(self, stamp: float) -> tuple[float, float | None, Indices]:
        """End the tracks that have expired.

        Returns the time, the interval unless starting, and the rows of the tracks that motion can
        still find. The others are known by appearance alone.
        """
        table, previous, config = self._table, self._stamp, self._config
        self._ended = self._no_tracks
        if previous is None or stamp < previous - REWIND_SECONDS:
            self._stamp = stamp
            if previous is not None:
                self._rig.let_go("time_went_back")
            self._end(np.ones(len(table), bool), "time_went_back")
            return stamp, None, np.arange(0)
        self._stamp = stamp = max(stamp, previous)
        unseen_for = stamp - table.stamps[:, 0]
        followed = table.confirmed & table.is_followed & (unseen_for <= config.max_lost_seconds)
        followed |= table.visible & (unseen_for <= MAX_FRAME_INTERVAL)
        remembered = (
            ~followed & self._gallery.knows(table.ids) & (unseen_for <= config.memory_seconds)
        )
        pinned = self._identities.pinned(table.ids, stamp, config.memory_seconds)
        remembered |= pinned & ~followed
        unseen_for[pinned] = -1 / (1 + unseen_for[pinned])  # so that these are evicted last
        alive = followed | _latest(remembered.copy(), unseen_for, MAX_REMEMBERED)
        alive = _latest(alive, unseen_for, MAX_TRACKS - MAX_DETECTIONS)
        self._end(~followed & ~remembered, "expired")
        self._end(~alive[followed | remembered], "evicted")
        return stamp, stamp - previous, followed[alive].nonzero()[0]

    def _end(self, ends: Mask, reason: str) -> None:
        if np.count_nonzero(ends):
            self._roster.end(self._table, np.flatnonzero(ends), reason)
            self._ended += self._table[ends & self._table.confirmed]
            self._table = self._table[~ends]
            self._identities.keep(~ends)
            self._gallery.remove(self._ended.ids.tolist())

    def _embed(
        self, problem: Problem, embed: Callable[[Indices], Array], interval: float | None
    ) -> None:
        candidates, seconds = (
            problem.candidates,
            min(interval or FIRST_INTERVAL, MAX_BUDGET_SECONDS),
        )
        budget = math.ceil(self._config.crops_per_second * seconds - 0.01) or 1
        if len(rows := self._association.crops_to_embed(problem, budget)):
            found = np.asarray(embed(candidates.input_rows[rows]), np.float32)
            self._gallery.hat.check_width(found)
            self._skipped["embeddings"] += int(np.count_nonzero(lengths(found) == 0))
            candidates.embeddings = np.zeros((len(candidates), found.shape[1]), np.float32)
            candidates.embeddings[rows] = found

    def _predict(
        self,
        followed: Indices,
        candidates: Candidates,
        affine: Array | None,
        expected: Mapping[int, Array],
    ) -> Problem:
        table = self._table
        if affine is not None:
            # Only these: over a long memory, zooming would carry a box off to any size.
            table.boxes[followed] = warp(table.boxes[followed], affine)
        scene = make_scene(table if len(followed) == len(table) else table[followed], candidates)
        output = self._network.run(scene)
        table.predicted_boxes[followed] = output.predicted_boxes
        return Problem(table, followed, candidates, scene, output, self._config, expected)

    def _start(self, problem: Problem, matches: Matches, is_first: bool) -> tuple[Matches, Mask]:
        """Add the newborn tracks to the matches, and say which of all are ready for an ID."""
        (rows, columns), first_row = matches, len(self._table)
        births = choose_births(problem.candidates, columns, self._config)
        if not len(births):
            return matches, np.ones(len(rows), bool)
        self._table += TrackTable.born(problem.candidates[births], self._network.history_length)
        certain = problem.output.birth_logits[births] > logit(self._config.instant_id_chance)
        seen = np.append(rows, np.arange(first_row, len(self._table))), np.append(columns, births)
        return seen, np.append(np.ones(len(rows), bool), certain | is_first)

    def _tracks(self, candidates: Candidates, rows: Indices, columns: Indices) -> Tracks:
        table = self._table
        named = table.confirmed[rows].nonzero()[0]
        named = named[table.ids[rows[named]].argsort()]
        rows, seen = rows[named], candidates[columns[named]]
        boxes = self._boxes(rows)
        return Tracks(table.ids[rows], boxes, seen.scores, table.class_ids[rows], seen.input_rows)

    def _boxes(self, rows: Indices) -> Array:
        table, box_filter = self._table, self._network.box_filter
        if box_filter and self._config.steady_boxes:
            return box_filter.steady_boxes(table, rows)
        return table.boxes[:, 0][rows]


def _latest(chosen: Mask, unseen_for: Array, most: int) -> Mask:
    """Thin a mask over the tracks to those seen most recently."""
    if len(chosen) > most:
        rows = np.flatnonzero(chosen)
        chosen[rows[np.argsort(unseen_for[rows], kind="stable")[most:]]] = False
    return chosen

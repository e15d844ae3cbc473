"""Which of one camera's tracks is the target, and how surely.

A track's ID does not settle that, since an ID can pass to a stranger. Each path has a chance of
being the target by motion alone, which leaks to its neighbours at every doubtful link. A logistic
regression joins that chance with the path's likeness to the target's views.
"""

from dataclasses import dataclass

import numpy as np

from hat_tracker_ros.tracking.boxes import Array, Indices, Mask, centres, iou, sizes
from hat_tracker_ros.tracking.columns import Columns
from hat_tracker_ros.tracking.identity.gallery import Gallery, Space
from hat_tracker_ros.tracking.identity.memory import Memory, directions
from hat_tracker_ros.tracking.identity.returns import HEIGHTS_PER_SECOND
from hat_tracker_ros.tracking.identity.rig import Lock
from hat_tracker_ros.tracking.table import TrackTable

# Confidences: to take a track for the target, to go on with it, to learn from it, to disown it.
FOUND, HELD, LEARNS, DISOWNED = 0.85, 0.6, 0.9, 0.03
MAX_CONTINUITY, FOUND_CONTINUITY, MIN_CONTINUITY = 0.9999, 0.98, 0.002
# A clear crop that leaves the confidence this high or low moves the continuity by these log odds.
CONFIRMS, REFUTES, CORRECTION = 0.9, 0.1, 1.0
MATURE_VIEWS = 3.0  # crops; with fewer, an unlike look may be a side that has not been seen
RIVAL_SHARE = 0.5  # of a rival link's chance that counts; the frames repeat each other
GAP_SECONDS = 0.5  # unseen, after which a link's own doubt counts in full
# A view is kept only if its path is still surely the target this much later.
VIEW_SECONDS, BYSTANDER_SECONDS = 0.6, 1.0
MAX_BYSTANDER_IOU = 0.2  # with more, it may be a second box on the target
# Against a held track that looks more like somebody else. In the videos no stranger takes the
# target's place so neatly that motion is sure, so this could not be fitted.
UNLIKE_ODDS = 30.0
NEAR_SECONDS = np.array([1.0, 6.0])


@dataclass
class Paths(Columns):
    """One row for each of the track table."""

    continuity: Array  # the chance that it is the target, without its latest crops
    confidence: Array  # with them
    beside_at: Array  # when it was last taken down as a bystander
    is_held: Mask  # taken for the target; one at most

    @classmethod
    def blank(cls, count: int) -> "Paths":
        return cls(np.zeros(count), np.zeros(count), np.full(count, -np.inf), np.zeros(count, bool))


@dataclass
class Links:
    """A frame's candidate links, from rows of the track table to detections."""

    rows: Indices
    columns: Indices
    log_odds: Array
    gaps: Array  # seconds for which each row of the table had been unseen


class TargetSearch:
    def __init__(self, lock: Lock, gallery: Gallery, count: int) -> None:
        self.lock, self._gallery, self.paths = lock, gallery, Paths.blank(count)
        self._last_seen: tuple[Array, float] | None = None  # surely: the box and the stamp
        self._pending: tuple[Array, float] | None = None  # a view, and when it was taken

    def begin(self, table: TrackTable, memory: Memory, row: int) -> None:
        """In the camera where the target was chosen."""
        self.paths.continuity[row] = self.paths.confidence[row] = MAX_CONTINUITY
        self._hold(table, row)
        self.lock.views.add(memory.settled[row])
        self.lock.views.add(memory.recent[row])
        others = np.flatnonzero(table.confirmed & (table.stamps[:, 0] >= table.first_seen[row]))
        self._note_bystanders(table, memory, row, others, most=16)

    def keep(self, alive: Mask) -> None:
        self.paths = self.paths[alive]

    def grow(self, count: int) -> None:
        if count > len(self.paths):
            self.paths += Paths.blank(count - len(self.paths))

    def update(
        self,
        table: TrackTable,
        memory: Memory,
        seen: tuple[Indices, Indices],
        is_sample: Mask,
        links: Links,
    ) -> int | None:
        """Judge the tracks seen, and return the row that is surely the target."""
        paths = self.paths
        self._pass_on(seen, links)
        is_alike = table.groups[seen[0]] == self.lock.group
        rows, is_sample = seen[0][is_alike], is_sample[is_alike]
        if not len(rows):
            return None
        features, unlikeness = self.features(table, memory, rows)
        odds = np.exp(features @ self._gallery.fusion.target_weights - UNLIKE_ODDS * unlikeness)
        confidence = paths.confidence[rows] = odds / (1 + odds.sum())  # one at most is the target
        is_sure = np.where(
            paths.is_held[rows], confidence >= HELD, is_sample & (confidence >= FOUND)
        )
        # Only a clear verdict is kept. Else a look-alike would add up to a certainty in time.
        verdicts = (confidence >= CONFIRMS).astype(float) - (confidence <= REFUTES)
        judged = rows[is_sample]
        paths.continuity[judged] = _chance(
            _logit(paths.continuity[judged]) + CORRECTION * verdicts[is_sample]
        )
        if not is_sure.any():
            paths.is_held[rows], self._pending = False, None
            return None
        row = int(rows[is_sure.argmax()])
        if not paths.is_held[row]:
            paths.continuity[:], self._pending = 0, None
            paths.continuity[row], paths.beside_at[row] = FOUND_CONTINUITY, -np.inf
        self._hold(table, row)
        self._learn(table, memory, row, rows[is_sample])
        return row

    def features(self, table: TrackTable, memory: Memory, rows: Indices) -> tuple[Array, Array]:
        """Each path's features for the regression, and how far it looks like somebody else."""
        continuity, lock = self.paths.continuity[rows], self.lock
        crops = memory.recent[rows, -1] * bool(len(lock.views))
        likeness, maturity = np.zeros((len(rows), 4)), 0.0
        if crops.any():
            calibration = self._gallery.calibration(int(table.class_ids[rows[0]]), Space.MEANS)
            strangers, deviation, span, _ = calibration.scale()
            own, whole = directions(memory.recent[rows]), lock.views.sums.sum(0, keepdims=True)
            mean, nearest = (own @ directions(whole).T)[:, 0], lock.views.nearest(own)
            rival = np.maximum(lock.bystanders.nearest(own), strangers + span / 2)
            likeness[:, 0] = 1
            likeness[:, 1] = np.clip((mean - strangers) / deviation, -1, 6)
            likeness[:, 2] = np.clip((nearest - strangers) / span, 0, 1.1)
            likeness[:, 3] = np.clip((nearest - rival) / span, -0.5, 0.5)
            likeness *= (crops / (crops + 0.3) * (not calibration.is_blank))[:, None]
            maturity = whole[0, -1] / (whole[0, -1] + MATURE_VIEWS)
        prior = np.column_stack([np.ones(len(rows)), self._nearness(table, rows)])
        held = continuity[:, None]
        features = np.hstack([_logit(held), (1 - held) * likeness, (1 - held) * prior])
        return features, continuity * maturity * np.maximum(-likeness[:, 3], 0)

    def _hold(self, table: TrackTable, row: int) -> None:
        self.paths.is_held = np.arange(len(self.paths)) == row
        self._last_seen = table.boxes[row, 0].copy(), table.stamps[row, 0]

    def _nearness(self, table: TrackTable, rows: Indices) -> Array:
        """To where the target was last seen, from 0 to 1: a moment ago, and lately."""
        if not self._last_seen:
            return np.zeros((len(rows), 2))
        (box, then), boxes = self._last_seen, table.boxes[rows, 0]
        gap = np.maximum(table.stamps[rows, :1] - then, 0)
        reach = sizes(boxes)[:, 1:] * (0.3 + HEIGHTS_PER_SECOND * gap)
        distance = np.linalg.norm(centres(boxes - box), axis=1, keepdims=True) / reach
        result: Array = np.exp(-distance - gap / NEAR_SECONDS)
        return result

    def _pass_on(self, seen: tuple[Indices, Indices], links: Links) -> None:
        """Move the continuity along this frame's links, the rejected ones too."""
        continuity, (rows, columns) = self.paths.continuity, seen
        if not len(rows) or not len(links.rows):
            return
        taker = np.full(max(columns.max(), links.columns.max()) + 1, -1)
        taker[columns] = rows
        takers, chances = taker[links.columns], _chance(links.log_odds)
        is_own, count = takers == links.rows, len(continuity)
        is_rival = ~is_own & (takers >= 0)
        shares = RIVAL_SHARE * chances * is_rival
        shares /= np.maximum(np.bincount(takers + 1, shares)[takers + 1], 1)
        given, taken = (np.bincount(at, shares, count + 1) for at in (links.rows + 1, takers + 1))
        own = links.rows[is_own]
        doubt = np.zeros(count)
        doubt[own] = (1 - chances[is_own]) * np.minimum(links.gaps[own] / GAP_SECONDS, 1) ** 2
        inflow = np.bincount(takers + 1, shares * continuity[links.rows], count + 1)[1:]
        kept = np.maximum(1 - np.maximum(given, taken)[1:], 0) * (1 - doubt)
        continuity[:] = np.minimum(continuity * kept + inflow, MAX_CONTINUITY)

    def _learn(self, table: TrackTable, memory: Memory, row: int, sampled: Indices) -> None:
        if self.paths.confidence[row] < LEARNS:
            self._pending = None
            return
        stamp, views = table.stamps[row, 0], self.lock.views
        if row in sampled and not (self._pending and stamp - self._pending[1] < VIEW_SECONDS):
            if self._pending or not len(views):
                views.add(self._pending[0] if self._pending else memory.recent[row])
            self._pending = memory.recent[row].copy(), stamp
        self._note_bystanders(table, memory, row, sampled, most=2)

    def _note_bystanders(
        self, table: TrackTable, memory: Memory, row: int, others: Indices, most: int
    ) -> None:
        boxes, stamp, paths = table.boxes[:, 0], table.stamps[row, 0], self.paths
        others = others[stamp - paths.beside_at[others] >= BYSTANDER_SECONDS]
        others = others[iou(boxes[[row]], boxes[others])[0] < MAX_BYSTANDER_IOU]
        others = others[table.groups[others] == self.lock.group]
        for other in others[np.argsort(paths.beside_at[others])[:most]].tolist():
            paths.beside_at[other] = stamp
            self.lock.bystanders.add(memory.recent[other])


def _logit(chances: Array) -> Array:
    chances = np.clip(chances, MIN_CONTINUITY, MAX_CONTINUITY)
    result: Array = np.log(chances / (1 - chances))
    return result


def _chance(log_odds: Array) -> Array:
    result: Array = 0.5 + 0.5 * np.tanh(log_odds / 2)
    return result

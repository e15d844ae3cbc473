"""One frame's work on who is who: keep its clear crops, judge, and move or give out IDs."""

import math

import numpy as np

from hat_tracker_ros.tracking.boxes import Array, Indices, Mask
from hat_tracker_ros.tracking.identity.crops import MIN_CLARITY, MIN_FRAMING
from hat_tracker_ros.tracking.identity.directory import Visitors
from hat_tracker_ros.tracking.identity.gallery import Comparison, Gallery
from hat_tracker_ros.tracking.identity.memory import YOUNG_SECONDS, Memory
from hat_tracker_ros.tracking.identity.returns import judge
from hat_tracker_ros.tracking.identity.rig import Lock, Rig
from hat_tracker_ros.tracking.identity.roster import (
    FROM_ELSEWHERE,
    KNOWN_AGAIN,
    NEW,
    Arrival,
    Roster,
)
from hat_tracker_ros.tracking.identity.target import DISOWNED, Links, TargetSearch
from hat_tracker_ros.tracking.table import TrackTable

PATIENCE = 0.5  # seconds that a newcomer who may be known waits for its ID
JUDGING_INTERVAL = 0.12  # seconds, while nobody is new or in doubt


class Reidentifier:
    def __init__(self, gallery: Gallery, rig: Rig) -> None:
        self.gallery, self._rig, self.memory = gallery, rig, Memory.blank(0, 0)
        self._judged_at = -math.inf
        self._search: TargetSearch | None = None
        self._visitors = rig.directory and Visitors(rig.directory, gallery)

    @property
    def search(self) -> TargetSearch | None:
        """For the rig's present target, whichever camera it was chosen in."""
        if not (lock := self._rig.lock):
            self._search = None
        elif not self._search or self._search.lock is not lock:
            self._search = TargetSearch(lock, self.gallery, len(self.memory))
        return self._search

    def follow(self, table: TrackTable, row: int) -> None:
        self._rig.lock = lock = Lock(int(table.ids[row]), int(table.groups[row]))
        self._search = TargetSearch(lock, self.gallery, len(table))
        self._search.begin(table, self.memory, row)

    def pinned(self, ids: Array, stamp: float, memory_seconds: float) -> Mask:
        """Those that must not end: the target, and whoever another camera still knows."""
        pinned: Mask = ids == (self._rig.lock.id if self._rig.lock else -1)
        if self._visitors:
            pinned |= np.isin(ids, self._visitors.read(stamp, memory_seconds))
        return pinned

    def keep(self, alive: Mask) -> None:
        """The table keeps only these rows."""
        if len(alive) == len(self.memory):  # the papers' associations keep no memory
            if search := self.search:
                search.keep(alive)
            self.memory = self.memory[alive]
        if self._visitors and not alive.any():
            self._visitors.withdraw()

    def identify(
        self,
        table: TrackTable,
        seen: tuple[Indices, Indices],
        ready: Mask,
        comparison: Comparison | None,
        links: Links,
        roster: Roster,
    ) -> None:
        """`seen` pairs the rows of tracks with their candidates in `comparison`."""
        (rows, columns), memory = seen, self._grown(len(table), comparison)
        if not len(rows):
            return
        stamp = float(table.stamps[rows[0], 0])
        ages, is_sample = stamp - table.first_seen[rows], np.zeros(len(rows), bool)
        if comparison:
            features, (clarity, framing) = comparison.features[columns], comparison.quality
            is_sample = features.any(axis=1) & (clarity[columns] >= MIN_CLARITY)
            is_sample &= memory.overdue(rows, ages, stamp) >= 0
            weights = (clarity**2 * framing)[columns[is_sample]]
            memory.add(rows[is_sample], features[is_sample], weights, stamp)
        told, search = len(roster.events), self.search
        target = search.update(table, memory, seen, is_sample, links) if search else None
        is_due = not 0 <= stamp - self._judged_at < JUDGING_INTERVAL
        if (is_sample & (is_due | ~table.confirmed | memory.in_doubt)[rows]).any():
            self._judged_at = stamp
            self._judge(table, roster, rows[memory.recent[rows, -1] > 0], target, stamp)
        if search:
            self._name_target(table, roster, search, target, rows[is_sample])
        has_moved, memory = len(roster.events) > told, self.memory
        roster.confirm(table, rows[ready & ~(memory.may_be_known[rows] & (ages < PATIENCE))])
        if comparison and not has_moved:  # a move leaves this frame's comparison in the wrong rows
            is_sample &= (table.confirmed & ~memory.in_doubt)[rows]
            is_sample &= framing[columns] >= MIN_FRAMING
            self.gallery.learn(table, rows[is_sample], columns[is_sample], comparison)

    def _judge(
        self, table: TrackTable, roster: Roster, rows: Indices, target: int | None, stamp: float
    ) -> None:
        """The target's ID is left alone, since the search knows more of it."""
        locked = self._rig.lock.id if self._rig.lock else -1
        for row, other in judge(table, self.memory, self.gallery, rows, stamp):
            if locked not in table.ids[[row, other]] and target not in (row, other):
                self._move(table, roster, row, other, KNOWN_AGAIN)
                rows = rows[rows != row]
        if self._visitors:
            for row, track_id in self._visitors.look_up(table, self.memory, rows):
                is_free = track_id not in table.ids[roster.vacated]
                if is_free and locked not in (track_id, table.ids[row]) and row != target:
                    self._give(table, roster, row, track_id)

    def _name_target(
        self,
        table: TrackTable,
        roster: Roster,
        search: TargetSearch,
        target: int | None,
        sampled: Indices,
    ) -> None:
        """Give the target's ID to the target, and take it from one who surely is not."""
        locked = search.lock.id
        if target is not None and table.ids[target] != locked:
            self._give(table, roster, target, locked)
        elif target is None:
            for row in sampled[table.ids[sampled] == locked].tolist():
                self.memory.in_doubt[row] = True
                if search.paths.confidence[row] < DISOWNED:
                    lost = self._add_lost(table, row, next(roster.id_source))
                    self._move(table, roster, row, lost, NEW)

    def _give(self, table: TrackTable, roster: Roster, row: int, track_id: int) -> None:
        if len(holders := np.flatnonzero(table.ids == track_id)):
            self._move(table, roster, row, int(holders[0]), KNOWN_AGAIN)
        else:
            self._move(table, roster, row, self._add_lost(table, row, track_id), FROM_ELSEWHERE)

    def _add_lost(self, table: TrackTable, row: int, track_id: int) -> int:
        lost = table.add_lost(row, track_id)
        self._grown(len(table), None)
        return lost

    def _move(
        self, table: TrackTable, roster: Roster, row: int, other: int, arrival: Arrival
    ) -> None:
        memory, pair = self.memory, [row, other]
        own, taken = memory.settled[row].copy(), memory.identities(table.visible)[other]
        is_young = table.stamps[row, 0] - table.first_seen[row] < YOUNG_SECONDS and arrival != NEW
        memory.settled[pair], memory.in_doubt[pair] = (taken + own * is_young, own), False
        if table.visible[other]:
            roster.confirm(table, np.array([row]))
            return roster.exchange(table, row, other)
        memory.recent[other] = 0
        return (roster.merge if is_young else roster.hand_over)(table, row, other, arrival)

    def post(self, table: TrackTable, stamp: float) -> None:
        """Tell the other cameras who is known here."""
        if self._visitors and len(table) == len(self.memory):
            self._visitors.post(table, self.memory, stamp)

    def _grown(self, count: int, comparison: Comparison | None) -> Memory:
        """With rows for the newborn, and room for the embeddings once their width is known."""
        if search := self.search:
            search.grow(count)
        width = comparison.features.shape[1] if comparison else self.memory.width
        if width != self.memory.width:
            self.memory = Memory.blank(count, width)
        elif count > len(self.memory):
            self.memory += Memory.blank(count - len(self.memory), width)
        return self.memory

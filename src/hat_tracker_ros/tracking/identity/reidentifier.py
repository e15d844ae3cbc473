"""One frame's work on who is who: keep its clear crops, judge, and move or give out IDs."""

import math

import numpy as np

from hat_tracker_ros.tracking.boxes import Indices, Mask
from hat_tracker_ros.tracking.identity.crops import MIN_CLARITY, MIN_FRAMING
from hat_tracker_ros.tracking.identity.gallery import Comparison, Gallery
from hat_tracker_ros.tracking.identity.memory import YOUNG_SECONDS, Memory
from hat_tracker_ros.tracking.identity.returns import judge
from hat_tracker_ros.tracking.identity.roster import Roster
from hat_tracker_ros.tracking.table import TrackTable

PATIENCE = 0.5  # seconds that a newcomer who may be known waits for its ID
JUDGING_INTERVAL = 0.12  # seconds, while nobody is new or in doubt


class Reidentifier:
    def __init__(self, gallery: Gallery) -> None:
        self._gallery, self.memory = gallery, Memory.blank(0, 0)
        self._judged_at = -math.inf

    def identify(
        self,
        table: TrackTable,
        seen: tuple[Indices, Indices],
        ready: Mask,
        comparison: Comparison | None,
        roster: Roster,
    ) -> None:
        """`seen` pairs the rows of tracks with their candidates in `comparison`."""
        (rows, columns), moves = seen, list[tuple[int, int]]()
        memory = self._grown(len(table), comparison)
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
        is_due = not 0 <= stamp - self._judged_at < JUDGING_INTERVAL
        if (is_sample & (is_due | ~table.confirmed | memory.in_doubt)[rows]).any():
            self._judged_at = stamp
            moves = judge(table, memory, self._gallery, rows[memory.recent[rows, -1] > 0], stamp)
        for row, other in moves:
            self._move(table, roster, row, other, stamp)
        roster.confirm(table, rows[ready & ~(memory.may_be_known[rows] & (ages < PATIENCE))])
        if comparison and not moves:  # a move leaves this frame's comparison in the wrong rows
            is_sample &= (table.confirmed & ~memory.in_doubt)[rows] & (
                framing[columns] >= MIN_FRAMING
            )
            self._gallery.learn(table, rows[is_sample], columns[is_sample], comparison)

    def _move(self, table: TrackTable, roster: Roster, row: int, other: int, stamp: float) -> None:
        memory, pair = self.memory, [row, other]
        own, taken = memory.settled[row].copy(), memory.identities(table.visible)[other]
        is_young = stamp - table.first_seen[row] < YOUNG_SECONDS
        memory.settled[pair], memory.in_doubt[pair] = (taken + own * is_young, own), False
        if table.visible[other]:
            return roster.exchange(table, row, other)
        memory.recent[other] = 0
        return (roster.merge if is_young else roster.hand_over)(table, row, other)

    def _grown(self, count: int, comparison: Comparison | None) -> Memory:
        """With rows for the newborn, and room for the embeddings once their width is known."""
        width = comparison.features.shape[1] if comparison else self.memory.width
        if width != self.memory.width:
            self.memory = Memory.blank(count, width)
        elif count > len(self.memory):
            self.memory += Memory.blank(count - len(self.memory), width)
        return self.memory

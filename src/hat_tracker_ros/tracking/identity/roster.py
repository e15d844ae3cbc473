"""Giving out, moving and ending IDs, with an event for each."""

from collections.abc import Iterator

import numpy as np

from hat_tracker_ros.tracking.boxes import Indices
from hat_tracker_ros.tracking.table import TrackTable
from hat_tracker_ros.tracking.types import EventKind, TrackEvent

# What is told of an ID that a track in view takes.
Arrival = tuple[EventKind, str]
NEW, KNOWN_AGAIN = (EventKind.BORN, ""), (EventKind.RETURNED, "appearance")
FROM_ELSEWHERE = (EventKind.RETURNED, "other_camera")


class Roster:
    def __init__(self, id_source: Iterator[int]) -> None:
        self.id_source = id_source
        self.begin_frame()

    def begin_frame(self) -> None:
        self.events: list[TrackEvent] = []
        self.vacated: list[int] = []  # rows that no identity has any more

    def confirm(self, table: TrackTable, rows: Indices) -> None:
        for row in rows[~table.confirmed[rows]].tolist():
            table.ids[row], table.confirmed[row] = next(self.id_source), True
            self._tell(table, row, EventKind.BORN)

    def merge(self, table: TrackTable, row: int, lost: int, arrival: Arrival) -> None:
        """A young track turns out to be a lost one. Its own ID, if it has one yet, ends."""
        self._move(table, row, lost, "merged")
        self._tell(table, row, *arrival)
        self.vacated.append(lost)

    def hand_over(self, table: TrackTable, row: int, lost: int, arrival: Arrival) -> None:
        """A settled track has passed on to a lost object. Whoever it was is now the lost one."""
        self._move(table, row, lost, "corrected")
        self._tell(table, row, *arrival)
        table.is_followed[lost] = False

    def exchange(self, table: TrackTable, row: int, other: int) -> None:
        table.exchange_identities(np.array([row, other]))
        for one, former in ((row, other), (other, row)):
            self._tell(table, one, EventKind.RENAMED, "exchanged", int(table.ids[former]))

    def end(self, table: TrackTable, rows: Indices, reason: str) -> None:
        for row in rows[table.confirmed[rows]].tolist():
            self._tell(table, row, EventKind.ENDED, reason)

    def _move(self, table: TrackTable, row: int, lost: int, reason: str) -> None:
        table.exchange_identities(np.array([row, lost]))
        table.copy_path(row, lost)  # the old ID was last seen here
        if table.confirmed[lost]:
            self._tell(table, row, EventKind.RENAMED, reason, int(table.ids[lost]))

    def _tell(
        self, table: TrackTable, row: int, kind: EventKind, reason: str = "", previous_id: int = 0
    ) -> None:
        found = int(table.ids[row]), int(table.class_ids[row])
        self.events.append(TrackEvent(kind, *found, reason, previous_id))

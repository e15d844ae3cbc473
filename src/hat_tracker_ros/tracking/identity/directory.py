"""One identity across cameras: each tracker posts who it knows, and looks its newcomers up."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from hat_tracker_ros.tracking.boxes import Array, Indices
from hat_tracker_ros.tracking.columns import Columns
from hat_tracker_ros.tracking.identity.gallery import Gallery, Space
from hat_tracker_ros.tracking.identity.memory import YOUNG_SECONDS, Memory, directions
from hat_tracker_ros.tracking.identity.returns import DOUBLE_SECONDS
from hat_tracker_ros.tracking.table import TrackTable


@dataclass
class Entries(Columns):
    ids: Array
    groups: Array
    sums: Array  # as in Memory
    unseen_for: Array  # seconds; cameras' stamps are never compared, as their clocks may differ


class Directory:
    def __init__(self) -> None:
        self.posts: dict[Hashable, Entries] = {}


class Visitors:
    """One camera's side of the directory."""

    def __init__(self, directory: Directory, gallery: Gallery) -> None:
        self._directory, self._gallery = directory, gallery
        self._read: dict[Hashable, tuple[Entries, float]] = {}  # each post, and since when
        self._others: Entries | None = None
        self._had: set[int] = set()  # of the others' IDs, those that this camera has ever had

    def read(self, stamp: float, memory_seconds: float) -> Array:
        """The IDs that other cameras have seen that recently. A dead camera's post grows old."""
        posts = {key: post for key, post in self._directory.posts.items() if key is not self}
        self._read = {
            key: self._read[key] if self._read.get(key, [None])[0] is post else (post, stamp)
            for key, post in posts.items()
        }
        fresh = [
            post[post.unseen_for + stamp - since <= memory_seconds]
            for post, since in self._read.values()
        ]
        self._others = reduce(add, fresh) if fresh else None
        return self._others.ids if self._others else np.zeros(0, np.int64)

    def post(self, table: TrackTable, memory: Memory, stamp: float) -> None:
        sums = memory.settled + memory.recent * ~memory.in_doubt[:, None]
        entries = Entries(table.ids, table.groups, sums, stamp - table.stamps[:, 0])
        if known := entries[table.confirmed & (sums[:, -1] > 0)]:
            self._directory.posts[self] = known
        posted = {key for post in self._directory.posts.values() for key in post.ids.tolist()}
        self._had = (self._had & posted) | set(table.ids.tolist())

    def withdraw(self) -> None:
        self._directory.posts.pop(self, None)

    def look_up(self, table: TrackTable, memory: Memory, rows: Indices) -> list[tuple[int, int]]:
        """Pairs of one of these rows and the ID that it has in another camera."""
        if not (others := self._others):
            return []
        is_young = table.stamps[rows, 0] - table.first_seen[rows] < YOUNG_SECONDS
        if not len(rows := rows[is_young & ~np.isin(table.ids[rows], others.ids)]):
            return []
        ids, features, possible = self.candidates(table, memory, rows, others)
        fusion = self._gallery.fusion
        odds = np.where(possible, features @ fusion.visitor_weights, -np.inf)
        # Each must be the other's best.
        is_best = (odds == odds.max(axis=1, keepdims=True)) & (odds == odds.max(axis=0))
        found = np.argwhere(is_best & (odds > fusion.visitor_odds))
        found = found[np.unique(found[:, 0], return_index=True)[1]]
        found = found[np.unique(found[:, 1], return_index=True)[1]]
        return list(zip(rows[found[:, 0]].tolist(), ids[found[:, 1]].tolist(), strict=True))

    def candidates(
        self, table: TrackTable, memory: Memory, rows: Indices, others: Entries
    ) -> tuple[Array, Array, Array]:
        """The others' IDs, the features of each pair with a row, and whether it is possible."""
        ids, first, owner = np.unique(others.ids, return_index=True, return_inverse=True)
        sums = (owner == np.arange(len(ids))[:, None]).astype(np.float32) @ others.sums
        own = memory.settled[rows] + memory.recent[rows]
        cosines = directions(own) @ directions(sums).T
        calibrations = [
            self._gallery.calibration(key, Space.MEANS) for key in table.class_ids[rows].tolist()
        ]
        strangers, deviation, span, _ = np.array([one.scale() for one in calibrations]).T[
            :, :, None
        ]
        is_alike = table.groups[rows, None] == others.groups[first]
        shares = np.where(is_alike, (cosines - strangers) / span, -1)
        here = table.ids[:, None] == ids
        last_seen_here = np.where(here, table.stamps[:, :1], -np.inf).max(axis=0)
        # Whoever was seen beside a track is somebody else, and an ID that has ended stays so.
        possible = is_alike & (last_seen_here < table.first_seen[rows, None] + DOUBLE_SECONDS)
        possible &= ~here[table.visible].any(axis=0)
        possible &= here.any(axis=0) | ~np.isin(ids, list(self._had))
        possible &= np.array([[not one.is_blank] for one in calibrations])
        # Of two IDs for one object, the older one stays.
        possible &= ~table.confirmed[rows, None] | (ids < table.ids[rows, None])
        unseen_for = np.where(owner == np.arange(len(ids))[:, None], others.unseen_for, np.inf).min(
            1
        )
        known = directions(memory.settled + memory.recent) @ directions(sums).T
        is_neighbour = table.confirmed & (table.stamps[:, 0] >= table.first_seen[rows, None])
        is_neighbour[np.arange(len(rows)), rows] = False
        neighbour = np.where(is_neighbour[:, :, None], known, -1).max(axis=1)
        columns = (
            np.ones(1),
            np.clip((cosines - strangers) / deviation, -1, 6),
            np.clip(shares, -0.2, 1),
            np.clip(shares - _best_of_the_rest(shares), -0.3, 0.3),
            np.clip(shares - np.maximum((neighbour - strangers) / span, 0), -0.3, 0.3),
            np.log(np.clip(own[:, -1:], 0.05, 10)),
            np.log(np.clip(sums[:, -1], 0.05, 10)),
            np.log1p(np.minimum(unseen_for, 30)),
        )
        return ids, np.stack(np.broadcast_arrays(*columns), axis=2), possible


def _best_of_the_rest(shares: Array) -> Array:
    """For each entry, the highest other one in its row, and at least 0."""
    second, best = np.sort(np.pad(shares, ((0, 0), (2, 0))), axis=1)[:, -2:].T[:, :, None]
    return np.asarray(np.where(shares >= best, second, best))

"""Who is who, over several frames: returns, and swaps that a later, clearer view reveals.

Both are one move, in which two rows of the table exchange identities. A newcomer has none to give.
"""

from dataclasses import dataclass

import numpy as np

from hat_tracker_ros.tracking.boxes import Array, Indices, Mask, centres, sizes
from hat_tracker_ros.tracking.columns import Columns
from hat_tracker_ros.tracking.identity.fusion import Fusion
from hat_tracker_ros.tracking.identity.gallery import Gallery
from hat_tracker_ros.tracking.table import TrackTable

INDEPENDENT_SECONDS = 0.25  # sightings closer than this partly repeat each other
FORGETTING_SECONDS = 2.0
HEIGHTS_PER_SECOND = 0.7
MIN_FRAMING = 0.25
FRAMING_SECONDS = 2.0
SUSPECT_ODDS = 2.0


@dataclass
class Evidence(Columns):
    """What each row of the track table has shown lately, whatever its ID."""

    usual_framing: Array  # see crops.CropQuality
    rivals: Array  # the ID that it has looked more like than its own
    rival_odds: Array  # the log odds gathered for that

    @classmethod
    def none(cls, count: int) -> "Evidence":
        return cls(np.zeros(count), np.zeros(count, np.int64), np.zeros(count))

    def is_typical(self, table: TrackTable, rows: Indices, framing: Array) -> Mask:
        """Take note of these rows' crops. Return which show them as usual, and as themselves."""
        elapsed, usual = table.stamps[rows, 0] - table.stamps[rows, 1], self.usual_framing[rows]
        self.usual_framing[rows] = np.maximum(framing, usual * np.exp(-elapsed / FRAMING_SECONDS))
        is_trusted = self.rival_odds[rows] < SUSPECT_ODDS  # or a swap would teach away its evidence
        result: Mask = is_trusted & (framing >= np.maximum(0.9 * usual, MIN_FRAMING))
        return result


def settle_identities(
    table: TrackTable, evidence: Evidence, gallery: Gallery, rows: Indices, log_odds: Array
) -> tuple[Mask, bool]:
    """Exchange identities where the evidence suffices.

    `rows` are the tracks seen now, and `log_odds` (rows x tracks) says how far each looks like each
    track. Returns which of `rows` should wait for their ID, and whether any were exchanged.
    """
    fusion, stamp = gallery.fusion, table.stamps[rows[0], 0]
    index, is_new = np.arange(len(rows)), ~table.confirmed[rows]
    gain = _exchange_gain(table, rows, log_odds)
    gain[(table.groups[rows, None] != table.groups) | ~gallery.knows(table.ids)] = -np.inf
    gain[index, rows] = -np.inf
    penalty = _distance_penalty(table, rows, stamp, fusion)
    carried = (evidence.rivals[rows, None] == table.ids) * evidence.rival_odds[rows, None]
    best = (gain + carried - penalty).argmax(axis=1)
    fresh, carried, far = (values[index, best] for values in (gain, carried, penalty))

    # A look-alike that was seen beside the best candidate is surely not the same object.
    coexisted = table.first_seen <= table.stamps[best, :1]
    coexisted &= table.stamps[:, 0] >= table.first_seen[best, None]
    coexisted[index, best] = False
    lead = fresh - np.where(coexisted, gain - penalty + far[:, None], 0).max(axis=1, initial=0)

    elapsed = table.stamps[rows, 0] - table.stamps[rows, 1]
    novelty = np.minimum(np.maximum(elapsed / INDEPENDENT_SECONDS, 1e-3), 1)
    gathered = np.maximum(lead, carried * np.exp(-elapsed / FORGETTING_SECONDS) + novelty * lead)
    odds = np.where(carried > 0, gathered, lead) - far
    evidence.rivals[rows] = table.ids[best]
    evidence.rival_odds[rows] = np.maximum(gathered, 0)

    returns = is_new & ~table.visible[best]
    surplus = odds - np.where(returns, fusion.return_odds, fusion.exchange_odds)
    moved = np.zeros(len(table), bool)
    for chosen in sorted((surplus > 0).nonzero()[0], key=lambda row: -surplus[row]):
        pair = np.array([rows[chosen], best[chosen]])
        if not moved[pair].any():
            table.exchange_identities(pair)
            moved[pair], evidence.rival_odds[pair] = True, 0
    undecided = np.maximum(odds, fresh - far) > returns * fusion.stranger_odds
    undecided |= moved[rows]
    patient = stamp - table.first_seen[rows] < fusion.patience
    return ~table.confirmed[rows] & undecided & patient, bool(moved.any())


def _exchange_gain(table: TrackTable, rows: Array, log_odds: Array) -> Array:
    own = log_odds[np.arange(len(rows)), rows]
    # Looking unlike oneself, as under other light, is no reason to be some lost object.
    gain: Array = log_odds - np.maximum(own, 0)[:, None]
    one_way = log_odds[:, rows] - own[:, None]
    gain[:, rows] = np.minimum(one_way + one_way.T, 2 * log_odds[:, rows])
    return gain


def _distance_penalty(table: TrackTable, rows: Array, stamp: float, fusion: Fusion) -> Array:
    """Bounded, so that appearance can outweigh any distance."""
    last = table.boxes[:, 0]
    x, y = centres(last).T
    squared_distance = (x[rows, None] - x) ** 2 + (y[rows, None] - y) ** 2
    gap = stamp - table.stamps[:, 0]
    reach = sizes(last[rows])[:, 1:] * (0.5 + HEIGHTS_PER_SECOND * gap)
    # The longer the gap, the less it means to be at the same place.
    result: Array = np.minimum(squared_distance / reach**2 + np.log1p(gap), fusion.distance_odds)
    return result

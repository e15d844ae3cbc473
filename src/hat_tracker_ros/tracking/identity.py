"""Who is who, over several frames: returns, and swaps that a later, clearer view reveals.

Both are one move, in which two rows of the table exchange identities. A newcomer has none to give.
"""

import numpy as np

from hat_tracker_ros.tracking.boxes import Array, centres, sizes
from hat_tracker_ros.tracking.fusion import Fusion
from hat_tracker_ros.tracking.table import TrackTable

INDEPENDENT_SECONDS = 0.25  # sightings closer than this partly repeat each other
FORGETTING_SECONDS = 2.0
HEIGHTS_PER_SECOND = 0.7


def settle_identities(
    table: TrackTable, rows: Array, log_odds: Array, allowed: Array, stamp: float, fusion: Fusion
) -> tuple[Array, bool]:
    """Exchange identities where the evidence suffices.

    `rows` are the tracks seen now. `log_odds` and `allowed` (rows x tracks) say how far each looks
    like, and may by its class be, each track. Returns which of `rows` are newcomers that should
    wait for their ID, and whether any identities were exchanged.
    """
    index, is_new = np.arange(len(rows)), ~table.confirmed[rows]
    gain = _exchange_gain(table, rows, log_odds)
    gain[~(allowed & (table.samples > 0))] = -np.inf
    gain[index, rows] = -np.inf
    penalty = _distance_penalty(table, rows, stamp, fusion)
    carried = (table.rivals[rows, None] == table.ids) * table.rival_odds[rows, None]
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
    table.rivals[rows] = table.ids[best]
    table.rival_odds[rows] = np.maximum(gathered, 0)

    returns = is_new & ~table.visible[best]
    surplus = odds - np.where(returns, fusion.return_odds, fusion.exchange_odds)
    moved = np.zeros(len(table), bool)
    for chosen in sorted((surplus > 0).nonzero()[0], key=lambda row: -surplus[row]):
        pair = np.array([rows[chosen], best[chosen]])
        if not moved[pair].any():
            table.exchange_identities(pair)
            moved[pair] = True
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

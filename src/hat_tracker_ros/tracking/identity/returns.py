"""Who is who, judged on several crops: returns, and swaps that a later, clearer view reveals."""

from typing import NamedTuple

import numpy as np

from hat_tracker_ros.tracking.boxes import Array, Indices, Mask, centres, iou, sizes
from hat_tracker_ros.tracking.identity.calibration import closeness
from hat_tracker_ros.tracking.identity.gallery import Gallery, Space
from hat_tracker_ros.tracking.identity.memory import YOUNG_SECONDS, Memory, directions
from hat_tracker_ros.tracking.table import TrackTable

FEATURES = (
    "constant",
    "deviations above strangers",
    "share of the way from strangers to itself",
    "lead over the next candidate",
    "crops of the path",
    "crops of the identity",
    "distance",
    "time away",
    "change of size",
)
HEIGHTS_PER_SECOND = 0.7
# Of an identity's crops, from which it shows how it scores against itself, and against others.
MATURE_WEIGHT, MIN_WEIGHT = 1.5, 0.2
HAT_TRACKS = 4  # with fewer, a stranger lands beside a known track by chance
HAT_ADVANTAGE = 1.3  # by which HAT must part objects better than the raw cosine, to be used
OWN_MARGIN = 0.2  # of the way from strangers to itself, by which another identity must fit better
HOPEFUL_ODDS = -2.0  # from the odds that decide: above this, it is worth waiting for more crops
DOUBLE_SECONDS = 0.3  # for which one object may have had two tracks
MAX_CLAIMS = 64  # that are weighed at once; the others' turn comes
# Something that stood still for this long, moving less than this share of its size a second, needs
# less likeness if it is found in the same place.
STILL_SECONDS, STILL_SPEED = 1.5, 0.05
SAME_PLACE_IOU, SAME_PLACE_SECONDS, SAME_PLACE_ODDS = 0.7, 15.0, 6.0
SAME_PLACE_DEVIATIONS, SAME_PLACE_SHARE = 2.0, 0.3  # but it needs this much


class Likeness(NamedTuple):
    """Of some paths to every identity."""

    deviations: Array  # above strangers
    shares: Array  # of the way from strangers (0) to an object's likeness to itself (1)


def judge(
    table: TrackTable, memory: Memory, gallery: Gallery, rows: Indices, stamp: float
) -> list[tuple[int, int]]:
    """Pairs of a row and the row whose identity it takes. Notes in `memory` who is in doubt.

    `rows` are seen now, and have crops.
    """
    identities, fusion = memory.identities(table.visible), gallery.fusion
    likeness = _likeness(table, memory.recent[rows], identities, gallery, rows)
    is_young = stamp - table.first_seen < YOUNG_SECONDS
    is_known = gallery.knows(table.ids) & (identities[:, -1] > 0)
    possible = _possible(table, rows, likeness, is_known, is_young[rows])
    memory.in_doubt[rows] = memory.may_be_known[rows] = False
    strongest = np.where(possible, likeness.shares, -np.inf).max(axis=1, initial=-np.inf)
    claims = np.argsort(-strongest)[: min(np.isfinite(strongest).sum(), MAX_CLAIMS)]
    if not len(claims):
        return []
    rows, possible = rows[claims], possible[claims]
    likeness = Likeness(*(one[claims] for one in likeness))
    features = return_features(table, memory, identities, rows, likeness, possible)
    odds = features @ fusion.return_weights
    odds += SAME_PLACE_ODDS * _stands_where_lost(table, rows, likeness, stamp)
    odds -= np.where(is_young[rows], fusion.return_odds, fusion.exchange_odds)[:, None]
    best = np.where(possible, odds, -np.inf).argmax(axis=1)
    surplus = odds[np.arange(len(rows)), best]
    hopeful = rows[surplus > HOPEFUL_ODDS]
    memory.may_be_known[hopeful], memory.in_doubt[hopeful] = is_young[hopeful], ~is_young[hopeful]

    wishes = dict(zip(hopeful.tolist(), best[surplus > HOPEFUL_ODDS].tolist(), strict=True))
    moves, taken = [], set[int]()
    for row in rows[np.argsort(-surplus)[: np.count_nonzero(surplus > 0)]].tolist():
        other = wishes[row]
        # An ID that is in view is taken only in exchange.
        if (not table.visible[other] or wishes.get(other) == row) and not taken & {row, other}:
            moves.append((row, other))
            taken |= {row, other}
    return moves


def _possible(
    table: TrackTable, rows: Indices, likeness: Likeness, is_known: Mask, is_young: Mask
) -> Mask:
    """Paths x identities: which each could be, in place of its own."""
    itself = np.arange(len(rows)), rows
    possible: Mask = is_known & (table.groups[rows, None] == table.groups)
    possible[itself] = False
    # Whoever was seen beside a young track is somebody else.
    is_earlier = table.stamps[:, 0] < table.first_seen[rows, None] + DOUBLE_SECONDS
    possible &= ~is_young[:, None] | (is_earlier & ~table.visible)
    own = np.where(is_young | ~is_known[rows], -np.inf, likeness.shares[itself])
    possible &= likeness.shares > own[:, None] + OWN_MARGIN
    return possible


def return_features(
    table: TrackTable,
    memory: Memory,
    identities: Array,
    rows: Indices,
    likeness: Likeness,
    possible: Mask,
) -> Array:
    """Paths x identities x FEATURES."""
    last, gap = table.boxes[:, 0], np.maximum(table.stamps[rows, :1] - table.stamps[:, 0], 0)
    heights, places = sizes(last)[:, 1], centres(last)
    reach = heights[rows, None] * (0.5 + HEIGHTS_PER_SECOND * gap)
    distance = np.square(places[rows, None] - places).sum(axis=2) / reach**2
    # A look-alike counts as a rival unless it is far away, or may be the same object once more.
    standing = np.where(possible, likeness.shares - 0.1 * np.minimum(distance, 3), 0)
    best = standing.argmax(axis=1)
    coexisted = table.first_seen <= table.stamps[best, :1]
    coexisted &= table.stamps[:, 0] >= table.first_seen[best, None]
    is_best = best[:, None] == np.arange(len(table))
    second = np.where(coexisted & ~is_best, standing, 0).max(axis=1, keepdims=True)
    lead = standing - np.where(is_best, second, standing.max(axis=1, keepdims=True))
    columns = (
        np.ones(1),
        np.clip(likeness.deviations, -1, 6),
        np.clip(likeness.shares, -0.2, 1),
        np.clip(lead, -0.3, 0.3),
        np.log(np.clip(memory.recent[rows, -1:], 0.05, 3)),
        np.log(np.clip(identities[:, -1], 0.05, 10)),
        np.log1p(np.minimum(distance, 9)),
        np.log1p(np.minimum(gap, 10)),
        np.minimum(np.abs(np.log(heights[rows, None] / heights)) / (1 + gap / 4), 0.5),
    )
    features = np.empty((*possible.shape, len(FEATURES)))
    for index, column in enumerate(columns):
        features[:, :, index] = column
    return features


def _likeness(
    table: TrackTable, paths: Array, identities: Array, gallery: Gallery, rows: Indices
) -> Likeness:
    """By the raw cosine, or by HAT's where that has been seen to part objects better."""
    weights, (own, others) = identities[:, -1], map(directions, (paths, identities))
    cosines = {Space.MEANS: own @ others.T}
    if len(gallery.hat) >= HAT_TRACKS and gallery.hat.is_active:
        cosines[Space.HAT_MEANS] = gallery.hat.transformed(own, others)
    result = Likeness(*np.zeros((2, len(rows), len(table))))
    for class_id in set(table.class_ids[rows].tolist()):
        if gallery.calibration(class_id, Space.MEANS).is_blank:
            continue
        scales = {space: gallery.calibration(class_id, space).scale() for space in cosines}
        space = max(
            scales, key=lambda one: scales[one][3] / (1 if one is Space.MEANS else HAT_ADVANTAGE)
        )
        (strangers, deviation, span, _), of_class = scales[space], table.class_ids[rows] == class_id
        result.deviations[of_class] = (cosines[space][of_class] - strangers) / deviation
        result.shares[of_class] = (cosines[space][of_class] - strangers) / span
    known = (weights >= MATURE_WEIGHT) & table.confirmed, (weights >= MIN_WEIGHT) & table.confirmed
    counts = table.confirmed[rows] & (paths[:, -1] >= 1)
    for space, values in cosines.items():
        gallery.calibrate(table, space, rows[counts], known, closeness(values[counts]))
    return result


def _stands_where_lost(table: TrackTable, rows: Indices, likeness: Likeness, stamp: float) -> Mask:
    last, watched = table.boxes[:, 0], table.stamps[:, 0] - table.stamps[:, -1]
    travel = np.abs(centres(last - table.boxes[:, -1])).max(axis=1)
    stood = (table.stamps[:, 0] - table.first_seen > STILL_SECONDS) & (
        travel < STILL_SPEED * sizes(last).max(axis=1) * np.maximum(watched, 1)
    )
    stood &= ~table.visible & (stamp - table.stamps[:, 0] < SAME_PLACE_SECONDS)
    is_alike = (likeness.shares > SAME_PLACE_SHARE) & (likeness.deviations > SAME_PLACE_DEVIATIONS)
    result: Mask = stood & is_alike & (iou(last[rows], last) > SAME_PLACE_IOU)
    return result

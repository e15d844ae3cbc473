"""Pairs of boxes that are near each other, found in a time that grows in step with a crowd."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from hat_tracker_ros.tracking.boxes import Array, areas, intersections

Rows = Array | slice
PAIRS_AT_ONCE = 32_000  # below this, trying every pair is quicker than splitting further
MIN_ROWS = 16


class Overlaps(NamedTuple):
    """Every ordered pair of one frame's boxes that overlap, sorted by the first."""

    first: Array
    second: Array
    iou: Array
    covered: Array  # the share of the first box


def find_overlaps(boxes: Array) -> Overlaps:
    left, top, right, bottom = boxes.T

    def overlap(rows: Rows, columns: Rows) -> Array:
        across = (left[rows, None] < right[columns]) & (right[rows, None] > left[columns])
        down = (top[rows, None] < bottom[columns]) & (bottom[rows, None] > top[columns])
        result: Array = across & down
        return result

    first, second = find_pairs(overlap, boxes, boxes)
    distinct = first != second
    first, second = first[distinct], second[distinct]
    area, overlaps = areas(boxes), Overlaps(first, second, *np.empty((2, len(first))))
    for start in range(0, len(first), PAIRS_AT_ONCE):  # a pile of boxes has millions
        part = slice(start, start + PAIRS_AT_ONCE)
        shared = intersections(boxes.take(first[part], 0), boxes.take(second[part], 0))
        own = area[first[part]]
        overlaps.iou[part] = shared / (own + area[second[part]] - shared)
        overlaps.covered[part] = shared / own
    return overlaps


def find_pairs(
    choose: Callable[[Rows, Rows], Array], regions: Array, boxes: Array
) -> tuple[Array, Array]:
    """Return `choose(all regions, all boxes).nonzero()`, without asking about distant pairs.

    `choose` must never take a box that does not touch the region.
    """
    if len(regions) * len(boxes) <= PAIRS_AT_ONCE:
        rows, columns = choose(slice(None), slice(None)).nonzero()
        return rows, columns
    found = []
    for rows, columns in _blocks(
        regions.T, boxes.T, np.arange(len(regions)), np.arange(len(boxes))
    ):
        in_rows, in_columns = np.divmod(np.flatnonzero(choose(rows, columns)), len(columns))
        found.append((rows[in_rows], columns[in_columns]))
    rows, columns = np.concatenate(found, axis=1)
    order = np.argsort(rows, kind="stable")
    return rows[order], columns[order]


def _blocks(
    regions: Array, boxes: Array, rows: Array, columns: Array
) -> Iterator[tuple[Array, Array]]:
    """Halve the regions (4 x N) like a k-d tree, and give each part the boxes that it reaches."""
    own, others = regions.take(rows, 1), boxes.take(columns, 1)
    low, high = own.min(axis=1, keepdims=True), own.max(axis=1, keepdims=True)
    columns = columns[((others[:2] <= high[2:]) & (others[2:] >= low[:2])).all(axis=0)]
    if len(rows) * len(columns) <= PAIRS_AT_ONCE or len(rows) <= MIN_ROWS:
        yield rows, columns
        return
    rows = rows[np.argsort(own[(high - low).argmax()])]
    for half in (rows[: len(rows) // 2], rows[len(rows) // 2 :]):
        yield from _blocks(regions, boxes, half, columns)

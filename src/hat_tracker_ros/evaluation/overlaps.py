"""The labels and results that count, and the pairs of them that overlap."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from hat_tracker_ros.offline.motchallenge import DISTRACTOR, Rows
from hat_tracker_ros.tracking.assignment import assign, assign_pairs
from hat_tracker_ros.tracking.boxes import Array, Indices, iou

MIN_OVERLAP = 0.5 - np.finfo(float).eps  # for the CLEAR and identity metrics


class Overlaps(NamedTuple):
    """Everything is in the order of the frames."""

    labels: Rows
    results: Rows
    label_rows: Indices  # of each pair
    result_rows: Indices
    ious: Array
    spans: list[slice]  # the pairs of each frame that has both labels and results

    def best_pairs(self, span: slice, gain: Array) -> Indices:
        """Those of one frame's pairs that have the most gain together."""
        rows, columns = self.label_rows[span], self.result_rows[span]
        if not len(rows):
            return rows
        rows, columns = rows - rows[0], columns - columns.min()
        chosen_rows, chosen_columns = assign_pairs(rows, columns, gain)
        partners = np.full(rows[-1] + 1, -1)
        partners[chosen_rows] = chosen_columns
        result: Indices = span.start + np.flatnonzero(partners[rows] == columns)
        return result


def in_frames(rows: Rows, frames: Collection[int]) -> Rows:
    """In the order of their frames."""
    numbers, places = np.unique(rows.frames, return_inverse=True)
    counts = np.array([number in frames for number in numbers.tolist()], bool)[places]
    return rows[np.flatnonzero(counts)[np.argsort(rows.frames[counts], kind="stable")]]


def find_overlaps(results: Rows, labels: Rows, frames: Collection[int]) -> Overlaps:
    results, labels = in_frames(results, frames), in_frames(labels, frames)
    if (labels.classes == DISTRACTOR).any():
        counts = np.ones(len(results), bool)
        for own, found in _shared_frames(labels, results):
            counts[found] = ~on_distractors(results[found], labels[own])
        results = results[counts]
    labels = labels.scored_labels()
    pairs, spans, count = [(np.arange(0), np.arange(0), np.zeros(0))], [], 0
    for own, found in _shared_frames(labels, results):
        overlap = iou(labels.boxes[own], results.boxes[found])
        rows, columns = np.nonzero(overlap > 0)
        pairs.append((rows + own.start, columns + found.start, overlap[rows, columns]))
        spans.append(slice(count, count := count + len(rows)))
    label_rows, result_rows, ious = map(np.concatenate, zip(*pairs, strict=True))
    return Overlaps(labels, results, label_rows, result_rows, ious, spans)


def on_distractors(results: Rows, labels: Rows) -> Array:
    """Which of one frame's results match a distractor."""
    overlap = iou(labels.boxes, results.boxes)
    rows, columns = assign(overlap * (overlap >= MIN_OVERLAP))
    return np.isin(np.arange(len(results)), columns[labels.classes[rows] == DISTRACTOR])


def clear_matches(overlaps: Overlaps) -> Indices:
    """The pairs that the CLEAR metrics match: those of the frame before go first."""
    identities = overlaps.labels.ids[overlaps.label_rows]
    tracks = overlaps.results.ids[overlaps.result_rows]
    matches, before = [np.arange(0)], set[tuple[int, int]]()
    for span in overlaps.spans:
        keys, ious = (
            zip(identities[span].tolist(), tracks[span].tolist(), strict=True),
            overlaps.ious[span],
        )
        goes_on = np.array([key in before for key in keys])
        matches.append(
            chosen := overlaps.best_pairs(span, (1000 * goes_on + ious) * (ious >= MIN_OVERLAP))
        )
        before = set(zip(identities[chosen].tolist(), tracks[chosen].tolist(), strict=True))
    return np.concatenate(matches)


def _shared_frames(first: Rows, second: Rows) -> Iterator[tuple[slice, slice]]:
    shared = np.intersect1d(first.frames, second.frames)
    ends = (
        rows.frames.searchsorted(shared + step).tolist()
        for rows in (first, second)
        for step in (0, 1)
    )
    for start, stop, other_start, other_stop in zip(*ends, strict=True):
        yield slice(start, stop), slice(other_start, other_stop)

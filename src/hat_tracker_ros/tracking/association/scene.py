"""What the networks are told about a frame."""

from typing import NamedTuple

import numpy as np

from hat_tracker_ros.tracking.boxes import Array, centres, sizes
from hat_tracker_ros.tracking.candidates import Candidates
from hat_tracker_ros.tracking.neighbours import Rows, find_pairs
from hat_tracker_ros.tracking.table import TrackTable

CONTEXT_COUNT = 3
CANDIDATES_PER_TRACK = 6
_VELOCITY_TAP = 4  # sightings back


class Scene(NamedTuple):
    track_boxes: Array  # tracks x history x 4, newest first
    track_ages: Array  # tracks x history: seconds since each sighting
    track_features: Array  # tracks x history x DETECTION_FEATURES
    track_context: Array  # tracks x CONTEXT_COUNT
    track_frames: Array  # the first track of the same frame: 0, unless frames are batched
    boxes: Array  # detections x 4
    box_features: Array  # detections x DETECTION_FEATURES
    pair_tracks: Array  # the pairs worth scoring
    pair_detections: Array


def make_scene(table: TrackTable, candidates: Candidates) -> Scene:
    stamp = candidates.stamp
    ages = (stamp - table.stamps).astype(np.float32)
    history, boxes = table.boxes.astype(np.float32), candidates.boxes.astype(np.float32)
    context = np.empty((len(table), CONTEXT_COUNT), np.float32)
    context[:, 0], context[:, 1] = table.confirmed, table.visible
    context[:, 2] = np.minimum(stamp - table.first_seen, 2)
    pairs = _plausible_pairs(history, ages, boxes, table.groups, candidates.groups)
    frames = np.zeros(len(table), np.int64)
    return Scene(
        history, ages, table.box_features, context, frames, boxes, candidates.box_features, *pairs
    )


def _plausible_pairs(
    history: Array, ages: Array, boxes: Array, track_groups: Array, groups: Array
) -> tuple[Array, Array]:
    """Each track's nearest few detections, within the distance that it could have covered."""
    last, gap = history[:, 0], ages[:, :1]
    size = sizes(last)
    span = ages[:, _VELOCITY_TAP, None] - gap
    # Halfway between stopping and going on, so that both are near.
    expected = centres(last + (last - history[:, _VELOCITY_TAP]) * (gap / (2 * span + 0.1)))
    scale, reach = np.sqrt(size[:, :1] * size[:, 1:]), 1.5 + 8 * np.sqrt(gap)
    x, y = centres(boxes).T
    log_heights, last_log_height = np.log(boxes[:, 3] - boxes[:, 1]), np.log(size[:, 1:])

    def nearest(rows: Rows, columns: Rows) -> Array:
        across, down = x[columns] - expected[rows, :1], 1.5 * (y[columns] - expected[rows, 1:])
        distance = np.sqrt(across * across + down * down) / scale[rows]
        distance += 1.5 * np.abs(log_heights[columns] - last_log_height[rows])
        distance[track_groups[rows, None] != groups[columns]] = np.inf
        plausible: Array = distance < reach[rows]
        if distance.shape[1] > CANDIDATES_PER_TRACK:
            ranked = np.partition(distance, CANDIDATES_PER_TRACK - 1, axis=1)
            plausible &= distance <= ranked[:, CANDIDATES_PER_TRACK - 1, None]
        return plausible

    radius = reach * scale
    return find_pairs(nearest, np.concatenate([expected - radius, expected + radius], 1), boxes)

"""What the networks are told about a frame."""

import math
from typing import NamedTuple

import numpy as np

from hat_tracker_ros.tracking.boxes import Array, centres, sizes
from hat_tracker_ros.tracking.neighbours import Overlaps, Rows, find_pairs
from hat_tracker_ros.tracking.table import TRAIT_COUNT, TrackTable

CONTEXT_COUNT = 3
CANDIDATES_PER_TRACK = 6
_VELOCITY_TAP = 4  # sightings back


class Scene(NamedTuple):
    track_boxes: Array  # tracks x history x 4, newest first
    track_ages: Array  # tracks x history: seconds since each sighting
    track_traits: Array  # tracks x history x TRAIT_COUNT
    track_context: Array  # tracks x CONTEXT_COUNT
    track_frames: Array  # the first track of the same frame: 0, unless frames are batched
    boxes: Array  # detections x 4
    traits: Array  # detections x TRAIT_COUNT
    pair_tracks: Array  # the pairs worth scoring
    pair_detections: Array


def detection_traits(boxes: Array, confidence: Array, overlaps: Overlaps, interval: float) -> Array:
    """How far each detection can be trusted: its score, who overlaps it, and the frame interval."""
    first, second, overlap, covered = overlaps
    bottom, traits = boxes[:, 3], np.zeros((TRAIT_COUNT, len(boxes)))
    traits[0] = confidence
    np.maximum.at(traits[1], first, overlap)
    by_nearer_boxes = np.bincount(first, covered * (bottom[second] > bottom[first]), len(boxes))
    traits[2] = np.minimum(by_nearer_boxes, 1)
    np.maximum.at(traits[3], first, overlap * (confidence[second] > confidence[first]))
    traits[4] = math.log(min(max(interval, 0.01), 2)) / 2 + 1
    return traits.T.astype(np.float32, order="C")


def describe(
    table: TrackTable, boxes: Array, traits: Array, groups: tuple[Array, Array], stamp: float
) -> Scene:
    """`groups` are the class groups of the tracks and of the detections; a pair must share one."""
    ages = (stamp - table.stamps).astype(np.float32)
    history, boxes = table.boxes.astype(np.float32), boxes.astype(np.float32)
    context = np.empty((len(table), CONTEXT_COUNT), np.float32)
    context[:, 0], context[:, 1] = table.confirmed, table.visible
    context[:, 2] = np.minimum(stamp - table.first_seen, 2)
    pairs = _plausible_pairs(history, ages, boxes, *groups)
    frames = np.zeros(len(table), np.int64)
    return Scene(history, ages, table.traits, context, frames, boxes, traits, *pairs)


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

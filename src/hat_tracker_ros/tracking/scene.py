"""What the networks are told about a frame."""

from typing import NamedTuple

import numpy as np

from hat_tracker_ros.tracking.boxes import Array, areas, centres, intersections, sizes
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


def detection_traits(boxes: Array, confidence: Array, interval: float) -> Array:
    """How far each detection can be trusted: its score, who overlaps it, and the frame interval."""
    shared, area = intersections(boxes[:, None], boxes), areas(boxes)
    np.fill_diagonal(shared, 0)
    overlap = shared / (area[:, None] + area - shared)
    nearer_the_camera = boxes[:, 3] > boxes[:, 3, None]
    traits = np.empty((len(boxes), TRAIT_COUNT), np.float32)
    traits[:, 0] = confidence
    traits[:, 1] = overlap.max(axis=1, initial=0)
    traits[:, 2] = np.minimum((shared * nearer_the_camera).sum(axis=1) / area, 1)
    traits[:, 3] = (overlap * (confidence > confidence[:, None])).max(axis=1, initial=0)
    traits[:, 4] = np.log(min(max(interval, 0.01), 2)) / 2 + 1
    return traits


def describe(
    table: TrackTable, boxes: Array, traits: Array, compatible: Array, stamp: float
) -> Scene:
    """`compatible` (tracks x detections) says which pairs their classes allow."""
    ages = (stamp - table.stamps).astype(np.float32)
    history, boxes = table.boxes.astype(np.float32), boxes.astype(np.float32)
    context = np.empty((len(table), CONTEXT_COUNT), np.float32)
    context[:, 0], context[:, 1] = table.confirmed, table.visible
    context[:, 2] = np.minimum(stamp - table.first_seen, 2)
    pairs = _plausible_pairs(history, ages, boxes, compatible)
    frames = np.zeros(len(table), np.int64)
    return Scene(history, ages, table.traits, context, frames, boxes, traits, *pairs)


def _plausible_pairs(
    history: Array, ages: Array, boxes: Array, compatible: Array
) -> tuple[Array, Array]:
    """Each track's nearest few detections, within the distance that it could have covered."""
    last, gap = history[:, 0], ages[:, :1]
    size = sizes(last)
    span = ages[:, _VELOCITY_TAP, None] - gap
    travelled = centres(last - history[:, _VELOCITY_TAP]) * (gap / (span + 0.05))
    # Halfway between stopping and going on, so that both are near.
    expected, found = centres(last) + travelled / 2, centres(boxes)
    scale = np.sqrt(size[:, :1] * size[:, 1:])
    across, down = found[:, 0] - expected[:, :1], 1.5 * (found[:, 1] - expected[:, 1:])
    distance = np.sqrt(across * across + down * down) / scale
    distance += 1.5 * np.abs(np.log(sizes(boxes)[:, 1]) - np.log(size[:, 1:]))
    plausible = compatible & (distance < 1.5 + 8 * np.sqrt(gap))
    if len(boxes) > CANDIDATES_PER_TRACK:
        distance[~plausible] = np.inf
        nearest = np.partition(distance, CANDIDATES_PER_TRACK - 1, axis=1)
        plausible &= distance <= nearest[:, CANDIDATES_PER_TRACK - 1, None]
    tracks, detections = np.nonzero(plausible)
    return tracks, detections

"""Choosing a target by a pixel, a point or nearness."""

from collections.abc import Sequence

import numpy as np

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.frame import Result
from hat_tracker_ros.tracking import Tracks, TrackState
from hat_tracker_ros.tracking.boxes import Array, centres, sizes
from hat_tracker_ros.vision.class_names import is_thing

MAX_CLICK_DISTANCE = 1.0  # metres along the floor


def at_pixel(tracks: Tracks, x: float, y: float) -> int:
    """Where boxes overlap, the one whose middle it is nearest."""
    offsets = np.abs((x, y) - centres(tracks.boxes)) / sizes(tracks.boxes)
    if not len(inside := np.flatnonzero((offsets <= 0.5).all(axis=1))):
        boxes = (
            f"none of the {len(tracks)} boxes" if len(tracks) else "nothing is in view, so no box"
        )
        raise InputError(f"{boxes} holds the pixel ({x:g}, {y:g})")
    return int(tracks.ids[inside[np.square(offsets[inside]).sum(axis=1).argmin()]])


def nearest_person(results: Sequence[Result], class_names: Sequence[str]) -> int:
    """By metres if everyone in view has them, and else the one who looks largest."""
    people: list[tuple[float, float, int]] = []
    for frame, tracks, states, located, *_ in results:
        ranges = {}
        if located:
            metres = np.linalg.norm(located.level_offsets(), axis=1)[located.positions.known]
            ranges = dict(zip(states.ids[located.positions.known].tolist(), metres, strict=True))
        shares = np.linalg.norm(sizes(tracks.boxes), axis=1) / np.hypot(*frame.image_size or (1, 1))
        people += [
            (ranges.get(key, np.inf), -share, key)
            for key, class_id, share in zip(
                tracks.ids.tolist(), tracks.class_ids, shares, strict=True
            )
            if not is_thing(class_id, class_names)
        ]
    if not people:
        raise InputError("no person is in view")
    have_metres = all(np.isfinite(person[0]) for person in people)
    return min(people, key=lambda person: person[0 if have_metres else 1])[2]


def at_point(results: Sequence[Result], points: Sequence[Array]) -> int:
    """`points` holds the one point in each result's frame. Height does not count."""
    found: list[tuple[float, int]] = []
    for (_, _, states, located, *_), point in zip(results, points, strict=True):
        assert located
        offsets, up = located.positions.means[:, :3] - point, np.array(located.axes.up)
        distances = np.linalg.norm(np.cross(offsets, up), axis=1)
        rows = located.positions.known & (states.states == TrackState.TRACKED)
        found += zip(distances[rows].tolist(), states.ids[rows].tolist(), strict=True)
    if not found or not min(found)[0] <= MAX_CLICK_DISTANCE:
        raise InputError(f"no track is within {MAX_CLICK_DISTANCE:g} m of the point")
    return min(found)[1]

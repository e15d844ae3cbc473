"""Crops of the frames on either side of a switch."""

import base64
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from hat_tracker_ros.evaluation.alignment import NO_MATCH, Aligned, frame_stamps, match_stamps
from hat_tracker_ros.evaluation.report.identities import Sighting
from hat_tracker_ros.offline.annotations import Annotations
from hat_tracker_ros.offline.frames import Selection
from hat_tracker_ros.offline.recordings import is_bag
from hat_tracker_ros.offline.sources import open_source
from hat_tracker_ros.tracking.boxes import Array, centres, sizes
from hat_tracker_ros.vision.drawing import track_colour

SIDE = 240  # pixels
_MARGIN = 1.5  # the crop's side over the box's longer one


def images_of(
    recording: Path, truth: Annotations, frames: Collection[int], selection: Selection
) -> Iterator[tuple[int, Array]]:
    """Yield those of the truth's frames that the recording has, by the truth's numbers."""
    numbers = {frame: frame for frame in frames}
    if truth.stamps is not None:
        partners = match_stamps(truth.stamps, frame_stamps(recording, selection, images=True))
        numbers = {int(partners[n - 1]) + 1: n for n in frames if partners[n - 1] != NO_MATCH}
    # The rate tells nothing here, so a sequence need not know its own.
    wanted = replace(
        selection, only=frozenset(numbers), frame_rate=None if is_bag(recording) else 1
    )
    for frame in open_source(recording, wanted).frames:
        assert frame.canvas is not None
        yield numbers[frame.number], frame.canvas
        if frame.number == max(numbers):
            return


def picture(image: Array, sighting: Sighting, run: Aligned) -> str:
    """A data URI of the object and its surroundings, with the run's tracks drawn."""
    scale = SIDE / max(_MARGIN * sizes(sighting.box[None]).max(), SIDE / 4)
    shift = SIDE / 2 - scale * centres(sighting.box[None])[0]
    smooth = cv2.GaussianBlur(image, (0, 0), 0.4 / scale) if 0.05 < scale < 0.7 else image
    crop = cv2.warpAffine(smooth, np.column_stack([scale * np.eye(2), shift]), (SIDE, SIDE))
    rows = run.rows[run.rows.frames == sighting.frame]
    corners = (rows.boxes * scale + np.tile(shift, 2)).clip(-SIDE, 2 * SIDE).round().astype(int)
    for track, (x1, y1, x2, y2) in zip(rows.ids.tolist(), corners.tolist(), strict=True):
        thickness = 3 if track == sighting.track else 1
        cv2.rectangle(crop, (x1, y1), (x2, y2), colour_of(track, run), thickness)
    data = cv2.imencode(".jpg", crop, [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
    return "data:image/jpeg;base64," + base64.b64encode(data.tobytes()).decode()


def colour_of(track: int, run: Aligned) -> tuple[int, int, int]:
    """BGR, as in the annotated video."""
    name = run.results.id_name(track)
    return track_colour(int(name) if name.isdecimal() and len(name) < 16 else track)

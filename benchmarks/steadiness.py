"""How much boxes shake on PETS09, and how far they trail the labels.

Usage: python benchmarks/steadiness.py
"""

import numpy as np

from common import PEOPLE, five_videos, rows_of
from hat_tracker_ros.config_file import load_config
from hat_tracker_ros.evaluation.overlaps import clear_matches, find_overlaps
from hat_tracker_ros.offline.frames import Selection
from hat_tracker_ros.offline.motchallenge import Rows
from hat_tracker_ros.offline.sources import open_sequence
from hat_tracker_ros.pipeline import Pipeline
from hat_tracker_ros.tracking import TrackState
from hat_tracker_ros.tracking.boxes import centres, sizes
from tables import print_heading, print_row


def steps(rows: Rows):
    """The rows of each ID in one frame, and in the next."""
    order = np.lexsort((rows.frames, rows.ids))
    follows = (np.diff(rows.ids[order]) == 0) & (np.diff(rows.frames[order]) == 1)
    return order[:-1][follows], order[1:][follows]


def report(name: str, rows: Rows, video) -> None:
    before, after = sizes(rows.boxes)[:, 1][np.array(steps(rows))]
    overlaps = find_overlaps(rows, video.labels(), range(1, video.length + 1))
    places, matches = centres(overlaps.labels.boxes), clear_matches(overlaps)
    (first, second), moves = steps(overlaps.labels), np.zeros_like(places)
    moves[second] = (places[second] - places[first]) * video.frame_rate
    labelled, found = (
        overlaps.label_rows[matches],
        overlaps.results.boxes[overlaps.result_rows[matches]],
    )
    lag = ((places[labelled] - centres(found)) * moves[labelled]).sum() / np.square(
        moves[labelled]
    ).sum()
    print_row(name, 100 * np.percentile(np.abs(after / before - 1), 95), 1000 * lag)


if __name__ == "__main__":
    pets = five_videos()[0]
    print_heading("boxes", "change of height, 95th percentile, %", "lag, ms")
    for name, given in (("DETR", False), ("det.txt", True)):
        pipeline, steady, raw = Pipeline(load_config(None, [PEOPLE]), detect=not given), [], []
        for frame in open_sequence(pets, Selection(detections=given)).frames:
            tracks, states = (
                pipeline.process(frame.image, frame.stamp, frame.detections),
                pipeline.tracker.states(),
            )
            for rows, found in (
                (steady, tracks),
                (raw, states[states.states == TrackState.TRACKED]),
            ):
                rows += np.column_stack(
                    [[frame.number] * len(found), found.boxes, found.ids]
                ).tolist()
        report(f"{name}, raw", rows_of(raw), pets)
        report(f"{name}, steadied", rows_of(steady), pets)

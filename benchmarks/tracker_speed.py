"""The time of tracking one frame, beside the peers, from one object to 2,000.

Usage: python benchmarks/tracker_speed.py PEER_PYTHON
"""

import sys

import numpy as np

import recorded
from common import DATA, boxes_only_splits, five_videos, machine
from hat_tracker_ros.offline.motchallenge import find_sequences
from hat_tracker_ros.tracking import TrackerConfig
from hat_tracker_ros.vision.camera_motion import CameraMotion
from peer_trackers import run_job
from runs import boxes_job, ours, run_theirs
from tables import print_heading, print_row

CROWDS = (1, 20, 200, 1000, 2000)
CROWDS_WITH_LOOKS = (1, 20, 200)
EMBEDDING_WIDTH = 544  # the default embedder's
CROWD_FRAMES = 150
COPIES, COPIES_IN_A_ROW = 12, 4
LABEL_SCORE = 0.9
ROUNDS = 3


def crowd(count: int | None = None) -> dict:
    """MOT20-05's labels as detections; or `count` of them, from copies of it laid side by side."""
    (sequence,) = find_sequences(DATA / "mot20" / "MOT20-05")
    labels = sequence.labels().scored_labels()
    by_frame, extent, frames = labels.by_frame(), labels.boxes[:, 2:].max(axis=0), []
    for number in range(1, (CROWD_FRAMES if count else sequence.length) + 1):
        copies = []
        for copy in range(COPIES if count else 1):
            people = by_frame[number + 25 * copy]  # no two copies move alike
            place = extent * divmod(copy, COPIES_IN_A_ROW)[::-1]
            copies.append(people.boxes[people.ids.argsort()] + np.tile(place, 2))
        boxes = np.concatenate(copies)[:count]
        table = np.column_stack([boxes, np.tile([LABEL_SCORE, 0], (len(boxes), 1))])
        frames.append((number, number / sequence.frame_rate, table))
    return {"frame_rate": sequence.frame_rate, "skips": False, "frames": frames}


def with_looks(count: int) -> dict:
    """The first `count` people of the crowd as they stand, with invented embeddings."""
    job, random = crowd(count), np.random.default_rng(0)
    embeddings, table = 1 + random.normal(size=(count, EMBEDDING_WIDTH)), job["frames"][0][2]
    frames = [
        (
            number,
            stamp,
            table,
            np.float32(embeddings + 0.5 * random.normal(size=embeddings.shape)),
            None,
        )
        for number, stamp, _ in job["frames"]
    ]
    return job | {"frames": frames}


def ours_with_camera(job: dict):
    update, camera, least = ours(job), CameraMotion(), TrackerConfig().high_score

    def update_from_image(table, stamp, embeddings, image):
        motion = camera.estimate(image, table[table[:, 4] >= least, :4])
        return update(table, stamp, embeddings, motion)

    return update_from_image


def milliseconds(results: list) -> np.ndarray:
    return 1000 * np.concatenate([seconds for _, seconds in results])


def summary(ms: np.ndarray) -> str:
    return f"{ms.mean():.2f} ({np.percentile(ms, 99):.2f})"


def compare(name, jobs, peer, script="peer_trackers.py", make=ours, rounds=ROUNDS) -> None:
    """In turns, so that a shared computer's slow spells fall on both alike."""
    mine, theirs = [], []
    for _ in range(rounds):
        mine += [run_job(make, job) for job in jobs]
        theirs += run_theirs(script, peer, jobs)
    mine, theirs = milliseconds(mine), milliseconds(theirs)
    boxes = np.mean([len(frame[2]) for job in jobs for frame in job["frames"]])
    faster = f"{theirs.mean() / mine.mean():.2f}x"
    print_row(name, f"{boxes:.0f}", summary(mine), peer, summary(theirs), faster)


def main() -> None:
    print(machine())
    heading = ("boxes a frame", "ours, ms (99th)", "peer", "its ms (99th)", "faster")
    print_heading("data", *heading)
    for name in ("dance", "mot17"):
        sequences, selection = boxes_only_splits()[name]
        compare(name, [boxes_job(each, selection) for each in sequences], "ultralytics TrackTrack")
    compare("MOT20-05", [crowd()], "roboflow ByteTrack")
    videos = zip(recorded.jobs(), five_videos(), strict=True)
    filmed = [job | {"video": str(video.video_path)} for job, video in videos]
    compare("the five videos", filmed, "boxmot OccluBoost", "peer_appearance.py", ours_with_camera)

    print_heading("data", *heading)
    for count in CROWDS:
        compare("crowd", [crowd(count)], "roboflow ByteTrack", rounds=1)

    print_heading("people, with embeddings", "ours, ms (99th)")
    for count in CROWDS_WITH_LOOKS:
        print_row(count, summary(milliseconds([run_job(ours, with_looks(count))])))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main()

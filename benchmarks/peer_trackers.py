"""The peers' trackers at their defaults, on boxes alone.

runs.py runs this in the peers' own environment.
Where frames are skipped, the peers that can take timestamps and the mean rate are given them.
"""

import pickle
import sys
import time
from pathlib import Path

import cv2
import numpy as np


def make_tracktrack(**options):
    from ultralytics.trackers.track_tracker import TRACKTRACK
    from ultralytics.utils import ROOT, YAML, IterableSimpleNamespace

    defaults = YAML.load(ROOT / "cfg/trackers/tracktrack.yaml")
    return TRACKTRACK(IterableSimpleNamespace(**defaults | options))


def make_boxmot(name, **options):
    from boxmot import create_tracker
    from boxmot.trackers.specs import TrackerSpec

    return create_tracker(TrackerSpec(name, options=tuple(sorted(options.items()))))


def tracktrack(job):
    from ultralytics.engine.results import Boxes

    tracker = make_tracktrack(gmc_method="none")
    return lambda table, _: tracker.update(Boxes(table, (1080, 1920))).reshape(-1, 8)[:, :5]


def roboflow(name, job):
    import supervision
    import trackers

    tracker = getattr(trackers, name)(frame_rate=job["frame_rate"])

    def update(table, stamp):
        found = supervision.Detections(table[:, :4], confidence=table[:, 4])
        tracks = tracker.update(found, timestamp=stamp if job["skips"] else None)
        return np.column_stack([tracks.xyxy, tracks.tracker_id])[tracks.tracker_id >= 0]

    return update


def boxmot(name, job):
    options = {"use_embeddings": False, "variable_dt": job["skips"]}
    options |= {"cmc_method": None} if name == "hybridsort" else {"use_cmc": False}
    tracker = make_boxmot(name, **options)
    blank = np.zeros((1080, 1920, 3), np.uint8)
    return lambda table, stamp: tracker.update(table, blank, timestamp_s=stamp)[:, :5]


PEERS = {
    "ultralytics TrackTrack": tracktrack,
    "roboflow C-BIoU": lambda job: roboflow("CBIoUTracker", job),
    "roboflow ByteTrack": lambda job: roboflow("ByteTrackTracker", job),
    "boxmot Hybrid-SORT": lambda job: boxmot("hybridsort", job),
    "boxmot OccluBoost": lambda job: boxmot("occluboost", job),
}


def run_job(make_update, job):
    """Return rows of frame, x1, y1, x2, y2, ID, and each frame's seconds."""
    update, rows, seconds = make_update(job), [], []
    for number, stamp, detections, *rest in _frames(job):
        table = np.array(detections, np.float32).reshape(-1, 6)
        started = time.perf_counter()
        tracks = update(table, stamp, *rest)
        seconds.append(time.perf_counter() - started)
        rows += [[number, *track] for track in tracks.tolist()]
    return rows, seconds


def _frames(job):
    """In a job with a video, each image takes the place of the recorded camera motion."""
    if "video" not in job:
        return job["frames"]
    # With one thread, no decoding goes on while the tracker is timed.
    video = cv2.VideoCapture(job["video"], cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    return ((*frame[:-1], video.read()[1]) for frame in job["frames"])


def serve(peers):
    """The command line is NAME FILE. The file holds the jobs, and is replaced by the results."""
    make_update, path = peers[sys.argv[1]], Path(sys.argv[2])
    results = [run_job(make_update, job) for job in pickle.loads(path.read_bytes())]
    path.write_bytes(pickle.dumps(results))


if __name__ == "__main__":
    serve(PEERS)

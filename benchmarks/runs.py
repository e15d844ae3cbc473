"""Our tracker and the peers' on the same jobs.

A job is a dict, so that the peers' environment can read it. Each of its frames is (number, stamp,
detections), and with appearance also (embeddings, camera motion).
"""

import pickle
import sys
import tempfile
from pathlib import Path

import numpy as np

from common import run_peer
from hat_tracker_ros.offline.frames import Selection
from hat_tracker_ros.offline.motchallenge import Sequence
from hat_tracker_ros.offline.sources import open_sequence
from hat_tracker_ros.tracking import Detections, StrangerPrior, Tracker, TrackerConfig


def table_of(found: Detections) -> np.ndarray:
    return np.column_stack([found.boxes, found.scores, found.class_ids])


def boxes_job(sequence: Sequence, selection: Selection, kept_share=1.0, random=None) -> dict:
    """A sequence's public detections, in `kept_share` of its frames."""
    frames = [
        (frame.number, frame.stamp, table_of(frame.detections))
        for frame in open_sequence(sequence, selection).frames
        if random is None or random.random() < kept_share
    ]
    return {
        "labels": str(sequence.labels_path),
        "frame_rate": sequence.frame_rate * kept_share / selection.stride,
        "skips": selection.stride > 1 or kept_share < 1,
        "frames": frames,
    }


def ours(job: dict, config: TrackerConfig | None = None, fusion=None, rescore=np.asarray, rig=None):
    """The `update` that `run_job` calls. It gives the tracker what the pipeline would."""
    config = config or TrackerConfig()
    tracker = Tracker(
        config,
        fusion=fusion,
        rig=rig,
        stranger_prior=StrangerPrior(*job["prior"]) if "prior" in job else None,
    )

    def update(table, stamp, embeddings=None, motion=None):
        found = Detections(table[:, :4], rescore(table[:, 4]), image_size=job.get("image_size"))
        embed = None if embeddings is None else embeddings.__getitem__
        tracks = tracker.update(found, stamp, motion if config.camera_motion else None, embed=embed)
        return np.concatenate([tracks.boxes, tracks.ids[:, None]], axis=1)

    update.tracker = tracker
    return update


def run_theirs(script: str, name: str, jobs: list[dict]) -> list[tuple[list, list]]:
    """What `run_job` returns for each job, from the peer `name` of `script`."""
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(pickle.dumps(jobs))
        run_peer(sys.argv[1], script, name, file.name)
        return pickle.loads(Path(file.name).read_bytes())

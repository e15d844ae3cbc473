"""The five videos with their embeddings and camera motion worked out once, to replay at will.

runs.py describes a job. The cache is build/recorded.
"""

import pickle
from functools import cache, partial
from pathlib import Path

import cv2

from common import OSNET, five_videos, rows_of
from hat_tracker_ros.config import EmbedderConfig, InferenceConfig
from hat_tracker_ros.evaluation.metrics import evaluate
from hat_tracker_ros.offline.frames import Selection
from hat_tracker_ros.offline.sources import open_sequence
from hat_tracker_ros.tracking import TrackerConfig
from hat_tracker_ros.vision.camera_motion import CameraMotion
from hat_tracker_ros.vision.embedder import Embedder
from peer_trackers import run_job
from runs import ours, run_theirs, table_of

FOLDER = Path(__file__).parents[1] / "build" / "recorded"
EMBEDDERS = {"default": EmbedderConfig(), "OSNet": EmbedderConfig(model=str(OSNET))}
STRIDES = (1, 3)
MIN_EMBEDDED = 0.25  # below every tracker's threshold for appearance


@cache
def labels():
    return {video.name: video.labels() for video in five_videos()}


@cache
def jobs(embedder: str = "default", grey: bool = False, stride: int = 1) -> list[dict]:
    path = FOLDER / f"{embedder}-{'grey' if grey else 'colour'}.pickle"
    if not path.exists():
        model = Embedder(EMBEDDERS[embedder], InferenceConfig())
        FOLDER.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps([_record(video, model, grey) for video in five_videos()]))
    return [video[stride] for video in pickle.loads(path.read_bytes())]


def _record(video, embedder: Embedder, grey: bool) -> dict[int, dict]:
    cameras, frames = {s: CameraMotion() for s in STRIDES}, {s: [] for s in STRIDES}
    for frame in open_sequence(video, Selection(detections=True)).frames:
        image, found = frame.image, frame.detections
        if grey:
            image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
        embeddings = embedder.embed(image, found.boxes * (found.scores >= MIN_EMBEDDED)[:, None])
        table = table_of(found)
        strong = found.boxes[found.scores >= TrackerConfig().high_score]
        for stride in STRIDES:
            if (frame.number - 1) % stride == 0:
                motion = cameras[stride].estimate(image, strong)
                frames[stride].append((frame.number, frame.stamp, table, embeddings, motion))
    about = {"name": video.name, "image_size": image.shape[1::-1]}
    return {s: about | {"frame_rate": video.frame_rate / s, "frames": frames[s]} for s in STRIDES}


def run_ours(job: dict, fusion=None, **settings) -> list:
    """Return rows of frame, box and ID."""
    return run_job(partial(ours, config=TrackerConfig(**settings), fusion=fusion), job)[0]


def run_peer_on(name: str, given: list[dict]) -> list[list]:
    return [rows for rows, _ in run_theirs("peer_appearance.py", name, given)]


def scores(given: list[dict], results: list[list]) -> dict[str, dict[str, float]]:
    runs = {
        job["name"]: (rows_of(rows), labels()[job["name"]], [frame[0] for frame in job["frames"]])
        for job, rows in zip(given, results, strict=True)
    }
    return evaluate(runs)


def score_ours(given: list[dict], fusion=None, **settings) -> dict[str, dict[str, float]]:
    return scores(given, [run_ours(job, fusion, **settings) for job in given])


def blacked_out(job: dict, start: float, seconds: float) -> dict:
    """No detections from `start` on, and no camera motion until the frame after the gap."""
    frames, is_dark = [], False
    for number, stamp, table, embeddings, motion in job["frames"]:
        was_dark, is_dark = is_dark, start <= stamp < start + seconds
        rows = slice(0 if is_dark else None)
        motion = None if is_dark or was_dark else motion
        frames.append((number, stamp, table[rows], embeddings[rows], motion))
    return job | {"frames": frames}

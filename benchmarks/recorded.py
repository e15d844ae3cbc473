"""The five videos with their embeddings and camera motion worked out once, to replay at will.

runs.py describes a job. The cache is build/recorded.
"""

import pickle
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np

from common import OSNET, PERSON_REID, five_videos, rows_of, true_labels
from hat_tracker_ros.config import EmbedderConfig, InferenceConfig
from hat_tracker_ros.evaluation.metrics import evaluate
from hat_tracker_ros.offline.frames import Selection
from hat_tracker_ros.offline.sources import open_sequence
from hat_tracker_ros.tracking import TrackerConfig
from hat_tracker_ros.training.embedder import wardrobe
from hat_tracker_ros.training.footage import identities
from hat_tracker_ros.vision.camera_motion import CameraMotion
from hat_tracker_ros.vision.embedder import Embedder
from peer_trackers import run_job
from runs import ours, run_theirs, table_of

FOLDER = Path(__file__).parents[1] / "build" / "recorded"
# The default embedder's recipe is run on each of these, and tried on the other.
FOLDS = (("PETS09-S2L1", "TUD-Campus", "MOT17-09"), ("TUD-Stadtmitte", "MOT17-11"))
EMBEDDERS = {
    "default": "default",
    "default, left out": "default",
    "person ReID": str(PERSON_REID),
    "OSNet": str(OSNET),
    "MobileNet": "timm/mobilenetv3_small_100.lamb_in1k",
}
STRIDES = (1, 3)
MIN_EMBEDDED = 0.25  # below every tracker's threshold for appearance
MIN_IOU = 0.5
UNIFORM = {wardrobe.TOP: (120, 70, 40), wardrobe.TROUSERS: (45, 40, 40)}  # BGR


@cache
def labels():
    return {video.name: true_labels(video) for video in five_videos()}


@cache
def open_embedder(model: str) -> Embedder:
    return Embedder(EmbedderConfig(model=model), InferenceConfig(threads=1))


@cache
def embedder_for(name: str, video: str) -> Embedder:
    if name != "default, left out":
        return open_embedder(EMBEDDERS[name])
    fold = next(index for index, names in enumerate(FOLDS) if video not in names)
    if not (path := FOLDER / f"fold{fold}.onnx").exists():
        from hat_tracker_ros.training.embedder.distil import distil

        videos = [one for one in five_videos() if one.name in FOLDS[fold]]
        distil(videos, str(PERSON_REID), 15, 0, path)
    return open_embedder(str(path))


@cache
def jobs(embedder: str = "default", looks: str = "colour", stride: int = 1) -> list[dict]:
    """`looks` is colour, grey or uniform."""
    if not (path := FOLDER / f"{embedder}-{looks}.pickle").exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        videos = [_record(one, embedder_for(embedder, one.name), looks) for one in five_videos()]
        path.write_bytes(pickle.dumps(videos))
    prior = tuple(open_embedder(EMBEDDERS[embedder]).stranger_prior)
    return [video[stride] | {"prior": prior} for video in pickle.loads(path.read_bytes())]


def _record(video, embedder: Embedder, looks: str) -> dict[int, dict]:
    cameras, frames = {s: CameraMotion() for s in STRIDES}, {s: [] for s in STRIDES}
    labelled, people = labels()[video.name].by_frame(), {}
    for frame in open_sequence(video, Selection(detections=True)).frames:
        image, found = frame.image, frame.detections
        if looks == "grey":
            image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
        crops = _in_uniform(image, found.boxes) if looks == "uniform" else (image, found.boxes)
        embeddings = embedder.embed(crops[0], crops[1] * (found.scores >= MIN_EMBEDDED)[:, None])
        people[frame.number] = identities(
            found.boxes, labelled[frame.number].scored_labels(), MIN_IOU
        )
        table = table_of(found)
        strong = found.boxes[found.scores >= TrackerConfig().high_score]
        for stride in STRIDES:
            if (frame.number - 1) % stride == 0:
                motion = cameras[stride].estimate(image, strong)
                frames[stride].append((frame.number, frame.stamp, table, embeddings, motion))
    about = {"name": video.name, "image_size": image.shape[1::-1], "people": people}
    return {s: about | {"frame_rate": video.frame_rate / s, "frames": frames[s]} for s in STRIDES}


def _in_uniform(image, boxes):
    """An image of the crops, each with the same clothes painted on, and their boxes in it."""
    crops = [np.zeros((wardrobe.HEIGHT, wardrobe.WIDTH, 3), np.uint8)] * (not len(boxes))
    for box in boxes.clip(0, image.shape[1::-1] * 2):
        person = wardrobe.cut_with_margin(image, box).astype(np.float32)
        for garment, colour in UNIFORM.items():
            person = wardrobe.repaint(person, garment, np.float32(colour), 0.7)
        crops.append(wardrobe.plain_view(person))
    places = np.arange(len(boxes))[:, None] * wardrobe.HEIGHT * np.array([0, 1, 0, 1])
    return np.vstack(crops), places + np.array([0, 0, wardrobe.WIDTH, wardrobe.HEIGHT])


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

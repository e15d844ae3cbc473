"""The embedders by themselves: people, other things and cost; and 20 people arriving at once.

Usage: python benchmarks/embedders.py
"""

import time

import cv2
import numpy as np

from common import five_videos, machine
from hat_tracker_ros.config import Config
from hat_tracker_ros.offline.video import Video
from hat_tracker_ros.pipeline import Pipeline
from hat_tracker_ros.tracking import Detections
from hat_tracker_ros.vision.sample import sample_scene
from recorded import EMBEDDERS, jobs, open_embedder
from tables import print_heading, print_row

PATCHES = 300


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)


def cosines(job: dict) -> tuple:
    """A second of someone's crops against four seconds: their own 3 to 15 s before, and others'."""
    crops = {}
    for number, stamp, _, embeddings, _ in job["frames"]:
        for person, embedding in zip(job["people"][number], unit(embeddings), strict=True):
            if person >= 0 and embedding.any():
                crops.setdefault((person, int(stamp)), []).append(embedding)
    people, seconds = np.transpose([key for key, found in crops.items() if len(found) > 2])
    means = unit(np.array([np.mean(found, axis=0) for found in crops.values() if len(found) > 2]))
    same, gaps = people[:, None] == people, seconds[:, None] - seconds
    table = means @ unit((same & (gaps >= 0) & (gaps < 4)) @ means).T
    return table[same & (gaps >= 3) & (gaps <= 15)], table[~same]


def patches_found(name: str, video) -> float:
    """Patches of a scene, sought again a second later, shifted and in 30% less light."""
    random, embedder = np.random.default_rng(0), open_embedder(EMBEDDERS[name])
    first, later = (
        image for *_, image in Video(video.video_path).frames({1, 1 + round(video.frame_rate)})
    )
    sides = random.uniform(0.08, 0.2, (PATCHES, 2)) * first.shape[1::-1]
    corners = random.uniform(0, first.shape[1::-1] - sides)
    boxes = np.hstack([corners, corners + sides])
    shifted = boxes + random.normal(0, 0.07, boxes.shape) * np.tile(sides, 2)
    dim = (later * np.array([0.7, 0.72, 0.76])).astype(np.uint8)
    known, sought = (
        unit(np.nan_to_num(embedder.embed(*one, np.ones(PATCHES, bool))))
        for one in ((first, boxes), (dim, shifted))
    )
    return 100 * np.mean((sought @ known.T).argmax(axis=1) == np.arange(PATCHES))


def milliseconds(call, count: int):
    taken = []
    for index in range(count):
        started = time.perf_counter()
        call(index)
        taken.append(1000 * (time.perf_counter() - started))
    return np.array(taken)


def main() -> None:
    image, boxes = sample_scene(1920, 1080, 20)
    still = [video for video in five_videos() if video.name != "MOT17-11"]
    print_heading(
        "embedder", "returns accepted, %", "strangers' cosine", "its prior", "patches found, %",
        "ms a crop", "20 people at 30 Hz: ms a frame (worst)",
    )  # fmt: skip
    for name, model in EMBEDDERS.items():
        found = [cosines(job) for job in jobs(name)]
        accepted = np.mean(
            [np.mean(own > np.quantile(others, 0.99)) for own, others in found if len(own)]
        )
        strangers = "{:.2f} ± {:.2f}".format(
            *np.mean([(one.mean(), one.std()) for _, one in found], axis=0)
        )
        embedder, pipeline = (
            open_embedder(model),
            Pipeline(Config.from_flat({"embedder.model": model}), detect=False),
        )
        crop = np.median(milliseconds(lambda _, one=embedder: one.embed(image, boxes[:8]), 40)) / 8

        def process(index: int, pipeline=pipeline) -> None:
            shown = boxes[: 20 if index >= 30 else 1]  # all arrive at once
            pipeline.process(image, index / 30, Detections(shown, np.full(len(shown), 0.9)))

        frames = milliseconds(process, 210)[30:]
        print_row(
            name, 100 * accepted, strangers, "{:.2f} ± {:.2f}".format(*jobs(name)[0]["prior"]),
            np.mean([patches_found(name, video) for video in still]), f"{crop:.2f}",
            f"{frames.mean():.1f} ({frames.max():.0f})",
        )  # fmt: skip


if __name__ == "__main__":
    cv2.setNumThreads(1)
    print(machine())
    main()

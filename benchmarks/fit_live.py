"""How well the constants that carry boxes hold on a video that they were not chosen on.

Usage: python benchmarks/fit_live.py
It draws random sets of them. Each video is scored with the set that is best on the other four.
"""

from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from itertools import product, tee
from unittest import mock

import cv2
import numpy as np

from common import five_videos, rows_of, true_hota
from hat_tracker_ros.config import Config, InferenceConfig
from hat_tracker_ros.evaluation.metrics import COMBINED
from hat_tracker_ros.offline.frames import Selection
from hat_tracker_ros.offline.latency import with_latency
from hat_tracker_ros.offline.remarks import Remarks
from hat_tracker_ros.offline.sources import open_sequence
from hat_tracker_ros.stream import carried, live
from hat_tracker_ros.stream.models import Models
from hat_tracker_ros.tracking.association import learned
from hat_tracker_ros.vision import flow
from tables import print_heading, print_row

SETS, LATENCIES = 12, (0.1, 0.3)
RANGES = {
    (carried, "CENTRE_SECONDS"): (0.02, 0.2),
    (carried, "WIDTH_SECONDS"): (0.02, 0.3),
    (carried, "HEIGHT_SECONDS"): (0.02, 0.2),
    (carried, "VELOCITY_GAIN"): (0.2, 1),
    (carried, "VELOCITY_SECONDS"): (0.05, 0.6),
    (live, "MISS_SECONDS"): (0.15, 0.7),
    (learned, "LOGITS_PER_IOU"): (0, 16),
    (flow, "MAX_SURPRISE"): (0.5, 2),
    (flow, "MAX_MISMATCH"): (8, 30),
    (flow, "ZOOM_DAMPING"): (1, 4000),
}


def track(video) -> dict:
    """By set and latency. All runs go in step, so that the video is decoded and embedded once."""
    cv2.setNumThreads(1)
    config, random = Config(inference=InferenceConfig(threads=1)), np.random.default_rng(0)
    sets = [{key: random.uniform(*ends) for key, ends in RANGES.items()} for _ in range(SETS)]
    models, keys = Models(config, detect=False), list(product(range(SETS), LATENCIES))
    frames = open_sequence(video, Selection(detections=True)).frames
    copies = tee((models.embed_all(frame, [""], config) for frame in frames), len(keys))
    runs = {
        key: with_latency(live.LiveEngine(config, models, [""]), copy, replace, key[1], Remarks())
        for key, copy in zip(keys, copies, strict=True)
    }
    rows = defaultdict(list)
    for number, (key, run) in product(range(1, video.length + 1), runs.items()):
        with ExitStack() as patches:
            for (module, name), value in sets[key[0]].items():
                patches.enter_context(mock.patch.object(module, name, value))
            tracks = next(run).tracks
        rows[key] += np.column_stack([[number] * len(tracks), tracks.boxes, tracks.ids]).tolist()
    return {key: rows_of(rows[key]) for key in keys}


def main() -> None:
    with ProcessPoolExecutor() as pool:
        videos = five_videos()[::-1]  # the longest first
        results = dict(zip((video.name for video in videos), pool.map(track, videos), strict=True))

    def hota(choice: dict[str, int], latency: float) -> float:
        return true_hota({name: results[name][one, latency] for name, one in choice.items()})[
            COMBINED
        ]

    def best_without(left_out: str) -> int:
        others = results.keys() - {left_out}
        return max(
            range(SETS),
            key=lambda one: sum(hota(dict.fromkeys(others, one), at) for at in LATENCIES),
        )

    choice = {name: best_without(name) for name in results}
    print_heading("latency, s", "each video left out", "worst set", "median set", "best set")
    for latency in LATENCIES:
        every = [hota(dict.fromkeys(results, one), latency) for one in range(SETS)]
        print_row(latency, hota(choice, latency), *np.percentile(every, (0, 50, 100)))


if __name__ == "__main__":
    main()

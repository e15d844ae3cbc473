"""Tracks behind a slow detector: their HOTA beside the peers', and what carrying them costs.

Usage: python benchmarks/live.py [PEER_PYTHON]
"""

import contextlib
import io
import itertools
import math
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from common import DATA, five_videos, machine, rows_of, true_hota
from hat_tracker_ros.cli.main import main
from hat_tracker_ros.config import Config
from hat_tracker_ros.evaluation.metrics import COMBINED, evaluate
from hat_tracker_ros.frame import Frame
from hat_tracker_ros.offline.motchallenge import read_rows
from hat_tracker_ros.offline.video import Video
from hat_tracker_ros.stream.live import LiveEngine
from hat_tracker_ros.stream.models import Models
from hat_tracker_ros.tracking import Detections
from hat_tracker_ros.tracking.boxes import chained
from peer_live import PEERS
from recorded import jobs
from runs import run_theirs
from tables import print_heading, print_row

LATENCIES = (0, 0.1, 0.3, 0.5, 1)


def ours(latency: float) -> dict:
    results = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        for video in five_videos():
            out = Path(folder, f"{video.name}.txt")
            options = ["--detections", f"--detector-latency={latency}", f"--out={out}"]
            assert main(["track", str(video.folder), *options]) == 0
            results[video.name] = read_rows(out)
    return results


def detected(job: dict, latency: float) -> dict:
    """The frames that a detector with this latency gets to."""
    step, frames = max(math.ceil(latency * job["frame_rate"] - 1e-6), 1), job["frames"]
    chosen = [
        (*frames[at][:-1], chained(frame[-1] for frame in frames[max(at - step + 1, 0) : at + 1]))
        for at in range(0, len(frames), step)
    ]
    return job | {"frames": chosen, "step": step, "length": len(frames)}


def as_known(job: dict, rows: list, latency: float, predicts: bool):
    """Each result from the frame where it is known until the next is."""
    step, known = job["step"], []
    for number, *box, key, x1, y1, x2, y2 in rows:
        for late in range(step, 2 * step) if latency else [0]:
            moved = np.add(box, np.multiply([x1, y1, x2, y2], late * predicts))
            known += [[number + late, *moved, key]] * (number + late <= job["length"])
    return rows_of(known)


def accuracy() -> None:
    results = {latency: ours(latency) for latency in LATENCIES}
    print_heading("HOTA; detector latency, s", *map(str, LATENCIES))
    print_row("ours", *(true_hota(one)[COMBINED] for one in results.values()))
    for name in PEERS if len(sys.argv) > 1 else ():
        cells = {False: [], True: []}
        for latency in LATENCIES:
            given = [detected(job, latency) for job in jobs("OSNet")]
            found = list(zip(given, run_theirs("peer_live.py", name, given), strict=True))
            for predicts, row in cells.items():
                known = {
                    job["name"]: as_known(job, rows, latency, predicts) for job, (rows, _) in found
                }
                row.append(true_hota(known)[COMBINED])
        print_row(f"{name}, holding its last result", *cells[False])
        print_row(f"{name}, with its own prediction", *cells[True])
    published = (
        {v.name: (one[v.name], v.labels(), range(1, v.length + 1)) for v in five_videos()}
        for one in results.values()
    )
    print_row(
        "ours, on the published labels", *(evaluate(runs)[COMBINED]["HOTA"] for runs in published)
    )
    print_heading("ours, by video", *true_hota(results[0]))
    for latency, one in results.items():
        print_row(latency and f"{latency} s", *true_hota(one).values())


def carrying_cost(size: tuple[int, int], count: int, images: list) -> None:
    """Boxes lie in a grid over a moving camera's footage, and are laid anew for each image."""
    config, side = Config(), math.ceil(count**0.5)
    engine, taken = LiveEngine(config, Models(config, False, False), [""]), []
    corners = np.mgrid[0.05 : 0.8 : side * 1j, 0.05 : 0.7 : side * 1j].reshape(2, -1).T[:count]
    boxes = np.hstack([corners, corners + np.array([0.3, 1]) / (side + 3)]) * np.tile(size, 2)
    for index, image in enumerate(images):
        frame = Frame(index, index / 30, cv2.resize(image, size), Detections(boxes, [1] * count))
        engine.add_image(frame)
        started = time.perf_counter()
        carried = len(engine.result(frame).tracks)
        flow = frame.seconds["flow"] + time.perf_counter() - started
        taken.append((1000 * flow, 1000 * frame.seconds["camera_motion"], carried))
        engine.add_detections(frame)
    flow, camera, carried = np.transpose(taken[1:])
    assert np.median(carried) >= 0.9 * count
    slowest = np.percentile(flow, 99)
    print_row(
        "{} x {}".format(*size), count, f"{flow.mean():.2f} ({slowest:.2f})", f"{camera.mean():.2f}"
    )


def cost() -> None:
    frames = Video(DATA / "mot17/MOT17-11/video.mp4").frames(range(151))
    images = [image for *_, image in itertools.islice(frames, 150)]
    cv2.setNumThreads(1)
    print_heading("image", "boxes", "carrying, ms (99th)", "camera motion, ms")
    for size in ((640, 480), (1920, 1080), (3840, 2160)):
        for count in (1, 20, 200) if size == (640, 480) else (20,):
            carrying_cost(size, count, images)


if __name__ == "__main__":
    print(machine())
    accuracy()
    cost()

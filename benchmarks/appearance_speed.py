"""One frame of HAT beside scikit-learn's LDA fit, and camera motion at 1080p, on one thread.

Usage: python benchmarks/appearance_speed.py
"""

import time

import cv2
import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from threadpoolctl import threadpool_limits

from common import five_videos
from hat_tracker_ros.offline.frames import Selection
from hat_tracker_ros.offline.sources import open_sequence
from hat_tracker_ros.tracking import HistoryAwareTransform
from hat_tracker_ros.vision.camera_motion import CameraMotion
from tables import print_heading, print_row

SAMPLES = 60


def milliseconds(step, inputs) -> np.ndarray:
    times = []
    for given in inputs:
        started = time.perf_counter()
        step(given)
        times.append(1000 * (time.perf_counter() - started))
    return np.array(times)


def summary(times: np.ndarray) -> str:
    return f"{times.mean():.2f} ({np.percentile(times, 99):.2f})"


def time_hat(tracks: int, dimensions: int) -> None:
    random, ids = np.random.default_rng(0), range(tracks)
    frames = random.normal(size=(tracks, dimensions)) + random.normal(
        size=(360, tracks, dimensions)
    )
    frames = frames.astype(np.float32)
    lda = LinearDiscriminantAnalysis(solver="eigen", shrinkage="auto")
    history = (frames[:SAMPLES].reshape(-1, dimensions), np.tile(ids, SAMPLES))
    peer = milliseconds(lambda _: lda.fit(*history), range(5)).mean()
    cells = []
    for hat in (HistoryAwareTransform(), HistoryAwareTransform(refit=0)):
        times = milliseconds(lambda f, hat=hat: (hat.similarity(f, ids), hat.add(ids, f)), frames)
        cells += [summary(times[SAMPLES:]), f"{peer / times[SAMPLES:].mean():.0f}x"]
    print_row(f"{tracks} x {SAMPLES} x {dimensions}", float(peer), *cells)


def time_camera_motion(video) -> None:
    camera, frames = CameraMotion(), open_sequence(video, Selection(detections=True)).frames
    times = milliseconds(lambda frame: camera.estimate(frame.image, frame.detections.boxes), frames)
    print_row(video.name, summary(times[1:]))


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        print_heading("ms (99th)", "scikit-learn", "HAT", "faster", "with refit=0", "faster")
        for size in ((3, 512), (20, 512), (50, 512), (20, 128)):
            time_hat(*size)
        print_heading("camera motion", "ms (99th)")
        for video in five_videos():
            time_camera_motion(video)

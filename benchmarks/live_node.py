"""What a subscriber of the real node holds while a camera runs at its own rate.

Usage: python benchmarks/live_node.py
"""

import bisect
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np

from common import PEOPLE, YOLOX_NANO, five_videos, machine, rows_of, true_hota
from hat_tracker_ros.evaluation.metrics import COMBINED
from hat_tracker_ros.messages.stamps import nanoseconds
from hat_tracker_ros.offline.video import Video
from tables import print_heading, print_row

sys.path.append(str(Path(__file__).parents[1] / "scripts" / "support"))
from rclpy.serialization import deserialize_message

from local_ros import boxes_of, header, image_message, running_node
from vision_msgs.msg import Detection2DArray

VIDEOS = ("TUD-Stadtmitte", "MOT17-09", "MOT17-11")
ROWS = {
    "DETR, int8": [],
    "DETR, f32": ["inference.precision=f32"],
    "DETR, f32, one thread": ["inference.precision=f32", "inference.threads=1"],
    "YOLOX-nano": [f"detector.model={YOLOX_NANO}"],
    "YOLOX-nano, max_rate 10": [f"detector.model={YOLOX_NANO}", "detector.max_rate=10"],
}


def footage(video, width: int) -> tuple[list, float]:
    """Its images as messages, and their scale."""
    messages = []
    for *_, image in Video(video.video_path).frames(range(video.length + 1)):
        scale = width / image.shape[1]
        messages.append(
            image_message(cv2.resize(image, None, None, scale, scale, cv2.INTER_AREA), 0)
        )
    return messages, scale


def play(images: list, rate: float, settings: list[str]) -> tuple[dict, list, dict]:
    """When each stamp was sent; each answer with when it was heard; and the last diagnostics."""
    sent, heard = {}, []
    with running_node([PEOPLE, *settings], stderr=subprocess.DEVNULL) as rig:
        rig.stop_listening(rig.tracks), rig.stop_listening(rig.states)

        def hear(data: bytes) -> None:
            heard.append((time.time(), data))

        rig.node.create_subscription(Detection2DArray, "/hat_tracker/tracks", hear, 100, raw=True)
        rig.start_camera()
        start = time.time()
        for index, image in enumerate(images):
            while (wait := start + index / rate - time.time()) > 0:
                rig.executor.spin_once(timeout_sec=wait)
            image.header = header(start + index / rate)
            sent[nanoseconds(image.header)] = time.time()
            rig.camera.publish(image)
        values = rig.values()
    return sent, [(at, deserialize_message(data, Detection2DArray)) for at, data in heard], values


def held(heard: list, moments: list[float], scale: float):
    """For each frame, the boxes of the newest message at its moment."""
    rows, times = [], [at for at, _ in heard]
    for number, moment in enumerate(moments, 1):
        if count := bisect.bisect(times, moment):
            message = heard[count - 1][1]
            found = zip(boxes_of(message) / scale, message.detections, strict=True)
            rows += [[number, *box, int(one.id)] for box, one in found]
    return rows_of(rows)


def measure(width: int, names: tuple[str, ...], rows: dict[str, list[str]]) -> None:
    videos = {
        video.name: (video, *footage(video, width))
        for video in five_videos()
        if video.name in names
    }
    print_heading(
        f"{width} pixels wide", "HOTA as each image is sent", "half a frame later",
        "images with tracks, %", "image to tracks, median ms (99th)",
        "detections a second", "their lag, ms",
    )  # fmt: skip
    for row, settings in rows.items():
        at_once, later, delays, detector = {}, {}, [], []
        for name, (video, images, scale) in videos.items():
            sent, heard, values = play(images, video.frame_rate, settings)
            at_once[name] = held(heard, list(sent.values()), scale)
            later[name] = held(heard, [at + 0.5 / video.frame_rate for at in sent.values()], scale)
            delays += [1000 * (at - sent[nanoseconds(message.header)]) for at, message in heard]
            detector.append(
                [float(values.get(key, "nan")) for key in ("detector_hz", "detector_lag_ms")]
            )
        share = 100 * len(delays) / sum(video.length for video, *_ in videos.values())
        delay = "{:.1f} ({:.0f})".format(*np.percentile(delays, (50, 99)))
        hotas = (true_hota(results)[COMBINED] for results in (at_once, later))
        print_row(row, *hotas, share, delay, *np.mean(detector, axis=0))


if __name__ == "__main__":
    print(machine())
    measure(640, VIDEOS, ROWS)
    measure(1920, ("MOT17-09",), dict(list(ROWS.items())[::3]))

"""What the node adds to transport and pipeline time, and its latency behind a fast camera.

Usage: python benchmarks/node_latency.py
Transport is the round trip to a bare rclpy process that answers each image with a ready message.
"""

import itertools
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from common import DATA, PEOPLE, YOLOX_NANO, machine, print_heading, print_row
from hat_tracker_ros.messages.stamps import stamp_seconds
from hat_tracker_ros.offline.video import Video

sys.path.append(str(Path(__file__).parents[1] / "scripts" / "support"))
import rclpy
from sensor_msgs.msg import Image

from local_ros import detections_message, header, image_message, running_node
from vision_msgs.msg import Detection2DArray

SECONDS, WARM_UP = 15, 4
# As the node's executable sets them.
ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": "33554432", "MALLOC_TRIM_THRESHOLD_": "268435456"}


def echo() -> None:
    rclpy.init()
    node = rclpy.create_node("hat_tracker")
    publisher = node.create_publisher(Detection2DArray, "~/tracks", 10)
    answer = detections_message([((0, 0, 9, 9), "person", 1)] * 8, 0)

    def reply(image) -> None:
        answer.header = image.header
        publisher.publish(answer)

    node.create_subscription(Image, "image", reply, 10)
    rclpy.spin(node)


def play(rig, images: list, rate: float) -> np.ndarray:
    """Return the milliseconds from publishing an image to hearing its tracks."""
    latencies, start = [], time.time()

    def note_answers() -> None:
        latencies.extend(time.time() - stamp_seconds(answer.header) for answer in rig.tracks)
        rig.tracks.clear()

    there_and_back = itertools.cycle(images + images[::-1])
    for index, image in zip(range(round(SECONDS * rate)), there_and_back, strict=False):
        while (wait := start + index / rate - time.time()) > 0:
            rig.executor.spin_once(timeout_sec=wait)
            note_answers()
        image.header = header(time.time())
        rig.camera.publish(image)
    return 1000 * np.array(latencies[len(latencies) * WARM_UP // SECONDS :])


def measure(images: list, rate: float, settings=(), **options):
    with running_node([PEOPLE, *settings], stderr=subprocess.DEVNULL, **options) as rig:
        rig.start_camera()
        latencies = play(rig, images, rate)
        return latencies, {} if options else rig.status()[2]


def main() -> None:
    frames = Video(DATA / "mot17" / "MOT17-09" / "video.mp4").frames(range(300, 360))
    images = [image_message(image, 0) for _, _, image in frames]
    os.environ.update(ALLOCATOR)
    transport = np.median(measure(images, 30, program=[sys.executable, __file__])[0])
    print(f"{machine()}; 1920 x 1080 bgr8; transport alone: {transport:.1f} ms")
    columns = (
        "camera, Hz",
        "dropped",
        "pipeline",
        "latency",
        "99th",
        "added",
        "latency / pipeline",
    )
    print_heading("ms, median", *columns)

    def report(name: str, rate: float, settings=()) -> float:
        latencies, values = measure(images, rate, settings)
        pipeline, latency = float(values["pipeline_ms"]), np.median(latencies)
        dropped = int(values["frames_dropped_busy"])
        # Behind a faster camera, the rest of the latency is waiting.
        added = latency - transport - pipeline if pipeline < 1000 / rate else ""
        slowest, ratio = np.percentile(latencies, 99), f"{latency / pipeline:.2f}"
        print_row(name, round(rate), dropped, pipeline, latency, slowest, added, ratio)
        return pipeline

    report("YOLOX-nano", 30, [f"detector.model={YOLOX_NANO}", "inference.threads=1"])
    unhurried = report("defaults", 5)
    report("defaults", 5 * 1000 / unhurried)


if __name__ == "__main__":
    echo() if "--ros-args" in sys.argv else main()

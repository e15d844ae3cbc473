"""What the node adds to transport and pipeline time, and its latency behind a fast camera.

Usage: python benchmarks/node_latency.py
Latency runs from the camera's stamp, taken as it publishes, to the node's having published tracks.
Transport runs from that stamp to the callback of a bare rclpy subscriber.
"""

import itertools
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from common import DATA, PEOPLE, YOLOX_NANO, machine
from hat_tracker_ros.messages.stamps import stamp_seconds
from hat_tracker_ros.offline.video import Video
from tables import print_heading, print_row

sys.path.append(str(Path(__file__).parents[1] / "scripts" / "support"))
import rclpy
from sensor_msgs.msg import Image

from local_ros import detections_message, header, image_message, running_node
from vision_msgs.msg import Detection2DArray

SECONDS = 12
# As the node's executable sets them.
ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": "33554432", "MALLOC_TRIM_THRESHOLD_": "268435456"}


def bare_subscriber() -> None:
    """Stands in for the node, and reports each image's delay as a score."""
    rclpy.init()
    node = rclpy.create_node("hat_tracker")
    publisher = node.create_publisher(Detection2DArray, "~/tracks", 10)

    def reply(image) -> None:
        delay = time.time() - stamp_seconds(image.header)
        publisher.publish(detections_message([((0, 0, 1, 1), "delay", delay)], 0))

    node.create_subscription(Image, "image", reply, 10)
    rclpy.spin(node)


def play(rig, images: list, rate: float) -> None:
    rig.start_camera()
    start, there_and_back = time.time(), itertools.cycle(images + images[::-1])
    for index, image in zip(range(round(SECONDS * rate)), there_and_back, strict=False):
        while (wait := start + index / rate - time.time()) > 0:
            rig.executor.spin_once(timeout_sec=wait)
        image.header = header(time.time())
        rig.camera.publish(image)


def transport_ms(images: list, rate: float) -> float:
    with running_node(program=[sys.executable, __file__], stderr=subprocess.DEVNULL) as rig:
        play(rig, images, rate)
    return 1000 * np.median(
        [reply.detections[0].results[0].hypothesis.score for reply in rig.tracks]
    )


def report(name: str, images: list, rate: float, settings=()) -> float:
    with running_node([PEOPLE, *settings], stderr=subprocess.DEVNULL) as rig:
        play(rig, images, rate)
        values = rig.status()[2]
    names = ("pipeline_ms", "stamp_to_publish_ms", "stamp_to_publish_ms_p99")
    pipeline, latency, slowest = (float(values[name]) for name in names)
    transport = transport_ms(images, rate)
    # Behind a faster camera, the rest of the latency is waiting.
    added = latency - transport - pipeline if pipeline < 1000 / rate else ""
    ratios = f"{latency / pipeline:.2f} ({slowest / pipeline:.2f})"
    print_row(name, round(rate), transport, pipeline, latency, added, ratios)
    return pipeline


def main() -> None:
    frames = Video(DATA / "mot17" / "MOT17-09" / "video.mp4").frames(range(300, 360))
    images = [image_message(image, 0) for _, _, image in frames]
    os.environ.update(ALLOCATOR)
    print(machine())
    columns = ("camera, Hz", "transport", "pipeline", "latency", "added")
    print_heading("1080p; median ms", *columns, "latency / pipeline (99th)")
    nano = [f"detector.model={YOLOX_NANO}", "inference.threads=1"]
    report("YOLOX-nano", images, 30, nano)
    report("YOLOX-nano, no embedder", images, 30, [*nano, "embedder.model=none"])
    unhurried = report("defaults", images, 4)
    report("defaults", images, 5 * 1000 / unhurried)


if __name__ == "__main__":
    bare_subscriber() if "--ros-args" in sys.argv else main()

"""One node behind one camera and behind four: its memory, and each camera's share of the detector.

Usage: python benchmarks/cameras.py
The cameras send 640 x 360 footage faster than the detector runs, each from its own place in it.
"""

import sys
import time
from pathlib import Path

import cv2

from common import DATA, PEOPLE, YOLOX_NANO, machine
from hat_tracker_ros.offline.video import Video
from tables import print_heading, print_row

sys.path.append(str(Path(__file__).parents[1] / "scripts" / "support"))
from sensor_msgs.msg import Image

from local_ros import header, image_message, running_node
from vision_msgs.msg import Detection2DArray

SECONDS = 15


def run(images: list, rates: list[int], settings: list[str]) -> tuple[float, float, list[int]]:
    """The node's megabytes, the share of images that got tracks, and each camera's detections."""
    names = [f"camera{index}" for index in range(len(rates))]
    settings = [PEOPLE, f"cameras.names=[{', '.join(names)}]", *settings]
    with running_node(settings, remapped=[]) as rig:
        heard = [rig.listen(Detection2DArray, f"{name}/tracks") for name in names]
        cameras = [rig.publisher(Image, f"/{name}/image", timeout=900) for name in names]
        due = [(n / rate, index) for index, rate in enumerate(rates) for n in range(SECONDS * rate)]
        start = time.time()
        for seconds, index in sorted(due):
            while (wait := start + seconds - time.time()) > 0:
                rig.executor.spin_once(timeout_sec=wait)
            image = images[(round(30 * seconds) + 30 * index) % len(images)]
            image.header = header(time.time())
            cameras[index].publish(image)
        rig.spin_for(1)
        detections = [int(rig.values(camera)["detections"]) for camera in range(len(rates))]
        return rig.resident_megabytes(), 100 * sum(map(len, heard)) / len(due), detections


def main() -> None:
    frames = Video(DATA / "mot17" / "MOT17-09" / "video.mp4").frames(range(300, 420))
    there = [image_message(cv2.resize(image, (640, 360)), 0) for _, _, image in frames]
    nano = [f"detector.model={YOLOX_NANO}", "inference.threads=1"]
    print(machine())
    print_heading(
        "models",
        "cameras, Hz",
        "MB",
        "of one camera's",
        "images with tracks, %",
        "detections",
        "shares, %",
    )
    for name, settings, uneven in (("defaults", [], [120, 10, 10, 0]), ("YOLOX-nano", nano, None)):
        alone = None
        for rates in filter(None, ([30], [30] * 4, uneven)):
            megabytes, answered, counts = run(there + there[::-1], rates, settings)
            alone = alone or megabytes
            shares = ", ".join(f"{100 * count / sum(counts):.1f}" for count in counts)
            ratio = f"{megabytes / alone:.2f}"
            print_row(
                name,
                ", ".join(map(str, rates)),
                round(megabytes),
                ratio,
                answered,
                sum(counts),
                shares,
            )


if __name__ == "__main__":
    main()

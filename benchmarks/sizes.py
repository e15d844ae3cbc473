"""1, 20 and 200 objects at VGA and 4K, through each interface, beside the peer.

Usage: python benchmarks/sizes.py PEER_PYTHON
Drawn figures follow MOT20-05's labels over MOT17-11's moving background. Both sides are given the
boxes, since a detector's time does not depend on what is in view.
"""

import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

from common import DATA, machine
from hat_tracker_ros.offline.frames import Selection
from hat_tracker_ros.offline.motchallenge import Sequence
from hat_tracker_ros.offline.video import Video
from hat_tracker_ros.offline.writers import video_writer
from hat_tracker_ros.vision.sample import sample_scene
from interfaces import Task, milliseconds, time_command, time_library, time_node, time_peer
from tables import print_heading, print_row

FRAMES, RATE = 50, 25
CROWD_SIZE = (1654, 1080)


def make_sequence(folder: Path, size: tuple[int, int], count: int) -> Sequence:
    labels = Sequence.open(DATA / "mot20" / "MOT20-05").labels().by_frame()
    first = next(number for number in range(1, 400) if len(labels[number]) >= 200)
    chosen = labels[first].ids[:count]
    scene, places = sample_scene(3840, 480, people=40)
    figures = [scene[y1:y2, x1:x2] for x1, y1, x2, y2 in places.astype(int)]
    background = Video(DATA / "mot17" / "MOT17-11" / "video.mp4").frames(range(1, FRAMES + 1))
    rows = []
    with video_writer(folder / "video.mp4", RATE) as add_image:
        for number, stamp, image in background:
            image, seen = cv2.resize(image, size), labels[first + number - 1]
            boxes = (seen.boxes / np.tile(CROWD_SIZE, 2)).clip(0, 1) * np.tile(size, 2)
            for person, (x1, y1, x2, y2) in zip(seen.ids, boxes.astype(int), strict=True):
                if person in chosen and x2 > x1 and y2 > y1:
                    figure = figures[person % len(figures)]
                    image[y1:y2, x1:x2] = cv2.resize(figure, (x2 - x1, y2 - y1))
                    rows.append((number, -1, x1, y1, x2 - x1, y2 - y1, 0.9))
            add_image(image, stamp * 30 / RATE)
    (folder / "det").mkdir()
    np.savetxt(folder / "det" / "det.txt", rows, fmt="%g", delimiter=",")
    (folder / "seqinfo.ini").write_text(f"[Sequence]\nframeRate={RATE}\nseqLength={FRAMES}\n")
    return Sequence.open(folder)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(machine())
    print_heading("ms (99th), times the peer's speed", "peer", "library", "command", "node")
    for name, size in (("VGA", (640, 480)), ("4K", (3840, 2160))):
        for count in (1, 20, 200):
            with tempfile.TemporaryDirectory() as scratch:
                sequence = make_sequence(Path(scratch), size, count)
                task = Task(sequence, Selection(detections=True), Path(scratch, "out.txt"))
                peer = time_peer(task, sys.argv[1])
                ours = (timer(task) for timer in (time_library, time_command, time_node))
                cells = (f"{milliseconds(s)}, {peer.mean() / s.mean():.1f}x" for s in ours)
                print_row(f"{name}, {count}", milliseconds(peer), *cells)


if __name__ == "__main__":
    main()

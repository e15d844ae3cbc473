"""Real footage into the real node for a long time, with bad frames, restarts and time jumps.

Usage: python benchmarks/soak.py [--frames N] [--outside]
It exits with an error if the node dies, a frame goes unaccounted for, or memory grows by 5%.
"""

import argparse
import subprocess
import sys
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from tqdm import trange

from common import DATA, YOLOX_NANO
from hat_tracker_ros.node.health import OUTCOMES
from hat_tracker_ros.offline.frames import Selection
from hat_tracker_ros.offline.motchallenge import Sequence
from hat_tracker_ros.offline.sources import open_sequence

sys.path.append(str(Path(__file__).parents[1] / "scripts" / "support"))
from rclpy.qos import ReliabilityPolicy

from local_ros import DETECTIONS_TOPIC, detections_message, header, image_message, running_node
from vision_msgs.msg import Detection2DArray

SPOILT = {
    "encoding": {"encoding": "32FC1"},
    "corrupt": {"step": 9999},
    "too_large": {"height": 10**6},
}
TIME_JUMPS = (-40, 45, 3e7)  # seconds
POLICIES = (ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT)
RESTART_EVERY = 2500  # frames


def soak(length: int, detect: bool) -> None:
    sequence = Sequence.open(DATA / "mot15" / "PETS09-S2L1")
    frames = [
        (cv2.resize(frame.image, None, fx=0.5, fy=0.5), frame.detections)
        for frame in open_sequence(sequence, Selection(detections=True)).frames
    ]
    random, sent, stamp, memory = np.random.default_rng(0), Counter(), 1e6, []
    settings = [f"detector.model={YOLOX_NANO}", "inference.threads=1"]
    topics = ["image"] if detect else ["image", "detections"]
    with running_node(settings, topics, stderr=subprocess.DEVNULL) as rig:
        detector = None if detect else rig.publisher(Detection2DArray, DETECTIONS_TOPIC)

        def send(index: int, stamp: float, **spoilt) -> None:
            image, found = frames[index % len(frames)]
            message = image_message(image, stamp)
            for field, value in spoilt.items():
                setattr(message, field, value)
            rig.camera.publish(message)
            if detector:
                rows = zip(found.boxes / 2, ["person"] * len(found), found.scores, strict=True)
                detector.publish(detections_message(rows, stamp))

        for index in trange(length, disable=None):
            if index % RESTART_EVERY == 0:
                rig.spin_for(0.3)
                rig.start_camera(POLICIES[index // RESTART_EVERY % 2])
            stamp += 0.1 if random.random() > 0.0005 else random.choice(TIME_JUMPS)
            send(index, stamp)
            sent["good"] += 1
            expected = header(stamp)
            rig.wait_until(lambda mine=expected: any(a.header == mine for a in rig.tracks))
            if random.random() < 0.02:
                cause = str(random.choice([*SPOILT, "late"]))
                send(index, stamp + (0.02 if cause in SPOILT else -0.5), **SPOILT.get(cause, {}))
                sent[cause] += 1
                rig.spin_for(0.01)
            rig.tracks.clear(), rig.states.clear(), rig.diagnostics.clear()
            if index % 100 == 0:
                memory.append(rig.resident_megabytes())
        counts, values = +Counter(rig.frame_counts()), rig.values()
    tenths = [round(float(np.median(part)), 1) for part in np.array_split(memory, 10)]
    growth = max(tenths[1:]) / tenths[1] - 1
    print(f"sent {sent.total()}: {dict(sent)}\ncounted: {dict(counts)}")
    print({key: values[key] for key in ("detections", "detections_failed")})
    print(f"MB in each tenth: {tenths}; growth after the first: {growth:.1%}")
    outcomes = sum(counts[name] for name in OUTCOMES)
    if (
        rig.process.returncode
        or not sent.total() == counts["received"] == outcomes
        or growth > 0.05
    ):
        sys.exit("the soak failed")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=100_000, help="good ones")
    parser.add_argument("--outside", action="store_true", help="send det.txt; run no detector")
    arguments = parser.parse_args()
    soak(arguments.frames, not arguments.outside)

"""Real footage into the real node for a long time, with bad frames, restarts and time jumps.

Usage: python benchmarks/soak.py [FRAMES]
It exits with an error if the node dies, a frame goes unaccounted for, or memory grows by 5%.
"""

import subprocess
import sys
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from tqdm import trange

from common import DATA, YOLOX_NANO
from hat_tracker_ros.offline.video import Video

sys.path.append(str(Path(__file__).parents[1] / "scripts" / "support"))
from rclpy.qos import ReliabilityPolicy

from local_ros import header, image_message, running_node

SPOILT = {
    "encoding": {"encoding": "32FC1"},
    "corrupt": {"step": 9999},
    "too_large": {"height": 10**6},
}
TIME_JUMPS = (-40, 45, 3e7)  # seconds
RESTART_EVERY = 2500  # frames


def main(length: int) -> None:
    frames = Video(DATA / "mot15" / "PETS09-S2L1" / "video.mp4").frames(range(1, 796))
    images = [cv2.resize(image, None, fx=0.5, fy=0.5) for _, _, image in frames]
    random, sent, stamp, memory = np.random.default_rng(0), Counter(), 1e6, []
    settings = [f"detector.model={YOLOX_NANO}", "inference.threads=1"]
    with running_node(settings, stderr=subprocess.DEVNULL) as rig:
        for index in trange(length, disable=None):
            if index % RESTART_EVERY == 0:
                policies = (ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT)
                rig.start_camera(policies[index // RESTART_EVERY % 2])
            stamp += 0.1 if random.random() > 0.0005 else random.choice(TIME_JUMPS)
            image = images[index % len(images)]
            if random.random() < 0.02:
                cause = random.choice([*SPOILT, "late"])
                bad = image_message(image, stamp + 0.01)
                for field, value in SPOILT.get(cause, {"header": header(stamp - 0.5)}).items():
                    setattr(bad, field, value)
            else:
                bad = None
            rig.ask(image_message(image, stamp))
            sent["processed"] += 1
            if bad and (index + 1) % RESTART_EVERY:
                rig.camera.publish(bad)
                rig.spin_for(0.01)
                sent[f"rejected_{cause}"] += 1
            rig.tracks.clear(), rig.states.clear(), rig.diagnostics.clear()
            if index % 100 == 0:
                memory.append(rig.resident_megabytes())
        counts = +Counter(rig.frame_counts())
    tenths = [round(float(np.median(part)), 1) for part in np.array_split(memory, 10)]
    growth = max(tenths[1:]) / tenths[1] - 1
    print(f"sent {sent.total()}: {dict(sent)}\ncounted: {dict(counts)}")
    print(f"resident MB in each tenth: {tenths}; growth after the first: {growth:.1%}")
    received = counts.pop("received")
    if rig.process.returncode or not sent.total() == received == counts.total() or growth > 0.05:
        sys.exit("the soak failed")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)

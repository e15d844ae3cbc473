"""Video to tracks through the library, the command and the node, and the time to start.

Usage: python benchmarks/speed.py PEER_PYTHON [default] [nano] [start]
Every frame is detected.
"""

import itertools
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from common import DATA, YOLOX_NANO, machine
from hat_tracker_ros.config import DetectorConfig, InferenceConfig
from hat_tracker_ros.evaluation.metrics import COMBINED, evaluate
from hat_tracker_ros.offline.frames import Selection
from hat_tracker_ros.offline.motchallenge import Sequence, read_rows
from hat_tracker_ros.vision.detector import Detector
from interfaces import Task, milliseconds, time_command, time_library, time_node, time_peer
from tables import print_heading, print_row

sys.path.append(str(Path(__file__).parents[1] / "scripts" / "support"))
from sensor_msgs.msg import Image

from local_ros import CAMERA_TOPIC, image_message, node_command, running_node

NANO = f"detector.model={YOLOX_NANO}"
VGA = "mot15/TUD-Stadtmitte"
ROUNDS, STARTS = 3, 5
CAMERA_LEAD = 2  # seconds


def default_models(out: Path) -> None:
    for name, selection in ((VGA, Selection()), ("mot17/MOT17-09", Selection(second_half=True))):
        task = Task(Sequence.open(DATA / name), selection, out)
        print_heading(task.sequence.name, "ms (99th)", "against the peer", "HOTA")
        peer = time_peer(task, sys.argv[1])
        print_row("peer", milliseconds(peer), "", hota(task))
        for interface, timer, settings in (
            ("library", time_library, ()),
            ("command", time_command, ()),
            ("node", time_node, ()),
            ("library, f32", time_library, ("inference.precision=f32",)),
        ):
            seconds = timer(task._replace(settings=settings))
            ratio, score = f"{peer.mean() / seconds.mean():.2f}x", hota(task)
            print_row(interface, milliseconds(seconds), ratio, "" if timer is time_node else score)


def hota(task: Task) -> float:
    frames = task.selection.frame_numbers(task.sequence.length)
    return evaluate({"": (read_rows(task.out), task.sequence.labels(), frames)})[COMBINED]["HOTA"]


def yolox_nano(out: Path) -> None:
    """In rounds, so that a shared computer's slow spells fall on all columns alike."""
    detector = Detector(DetectorConfig(model=str(YOLOX_NANO)), InferenceConfig())
    blank = np.zeros((1, 3, 416, 416), np.float32)

    def time_network(_: Task):
        return timed(detector.engine.run, [blank] * 200)

    def time_detector(task: Task):
        images = [frame.image for frame in itertools.islice(task.frames(), 200)]
        return timed(lambda image: detector.detect(image, detector.score_scale.own[1]), images)

    timers = (time_network, time_detector, time_library, time_command, time_node)
    print_heading("YOLOX-nano, ms (99th)", "network", "detector", "library", "command", "node")
    for name in ("mot17/MOT17-09", "mot17/MOT17-11"):
        task = Task(Sequence.open(DATA / name), Selection(second_half=True), out, (NANO,))
        rounds = [[timer(task) for timer in timers] for _ in range(ROUNDS)]
        network, own, *whole = map(np.concatenate, zip(*rounds, strict=True))
        cells = (f"{milliseconds(taken)}, {taken.mean() / own.mean():.2f}x" for taken in whole)
        print_row(task.sequence.name, milliseconds(network), milliseconds(own), *cells)


def timed(work, inputs):
    moments = [time.perf_counter()]
    for given in inputs:
        work(given)
        moments.append(time.perf_counter())
    return np.diff(moments)[1:]


def start(out: Path) -> None:
    """From starting a process to its first tracks, with the models prepared."""
    sequence = Sequence.open(DATA / VGA)
    image = next(Task(sequence, Selection(), out).frames()).image

    def command(*arguments):
        return lambda _: subprocess.run(
            ["hat-tracker", *arguments], capture_output=True, check=True
        )

    def node(settings: list[str]) -> float:
        # The camera comes first: processes that start together can miss each other's first call.
        delayed = ["sh", "-c", f'sleep {CAMERA_LEAD}; exec "$0" "$@"', node_command()[0]]
        with running_node(settings, program=delayed, stderr=subprocess.DEVNULL) as rig:
            started = time.time() + CAMERA_LEAD
            camera = rig.node.create_publisher(Image, CAMERA_TOPIC, 1)
            while not rig.tracks:
                camera.publish(image_message(image, time.time()))
                rig.spin_for(1 / 30)
            return time.time() - started

    def seconds(taken) -> str:
        return f"{np.mean(taken):.2f} ({max(taken):.2f})"

    print_heading(f"seconds, mean (worst of {STARTS})", "command, to its exit", "node")
    print_row("`--help`", seconds(timed(command("--help"), range(STARTS + 1))), "")
    for name, settings in (("defaults", []), ("YOLOX-nano", [NANO])):
        options = [f"--stride={sequence.length}", *(f"--set={setting}" for setting in settings)]
        one_frame = command("track", sequence.video_path, "--out", out, *options)
        by_command = timed(one_frame, range(STARTS + 1))
        print_row(name, seconds(by_command), seconds([node(settings) for _ in range(STARTS)]))


if __name__ == "__main__":
    parts = {"default": default_models, "nano": yolox_nano, "start": start}
    if len(sys.argv) < 2 or not parts.keys() >= set(sys.argv[2:]):
        sys.exit(__doc__)
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[2:] or parts:
            parts[part](Path(scratch) / "results.txt")

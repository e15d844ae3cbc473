"""Tracks in metres: their accuracy on synthetic scenes, and their cost for 20 tracks.

Usage: python benchmarks/depth.py
The scenes are rendered by scripts/support/depth_scenes.py, with 2% noise and 20% holes.
"""

import array
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from common import machine
from hat_tracker_ros.messages.topics import ResultMessages
from hat_tracker_ros.node.outputs import message_package
from tables import print_heading, print_row

sys.path.append(str(Path(__file__).parents[1] / "scripts" / "support"))
import geometry_msgs.msg
from rclpy.serialization import serialize_message
from sensor_msgs.msg import CompressedImage

import depth_scenes as scenes
from depth_scenes import Figure
from local_ros import depth_message, header, info_message

SEEDS = range(100, 103)  # not those of the tests
TRACKS, FRAMES = 20, 300


def accuracy() -> None:
    columns = ("frames with a position, %", "worst position, % of range")
    print_heading("scene; 30 Hz / 10 Hz", *columns, "median velocity error, m/s", "worst")
    for name, scene in scenes.SCENES.items():
        cells = []
        for rate in (30, 10):
            runs = [scenes.scene_errors(scene, rate, seed) for seed in SEEDS]
            places, speeds = map(np.concatenate, zip(*runs, strict=True))
            shares = (np.isfinite(places).mean(), np.nanmax(places))
            errors = (np.nanmedian(speeds), np.nanmax(speeds))
            cells.append([f"{100 * x:.1f}" for x in shares] + [f"{x:.2f}" for x in errors])
        print_row(name, *map(" / ".join, zip(*cells, strict=True)))


def first_sight() -> None:
    """With no history to go by, behind someone who is not tracked."""
    rng, outcomes = np.random.default_rng(SEEDS[0]), defaultdict(Counter)
    for _ in range(1000):
        far = rng.uniform(2, 9)
        person, near = Figure(rng.uniform(-0.3, 0.3) * far, far), far * rng.uniform(0.5, 0.85)
        offset, height = rng.uniform(-0.6, 0.6), rng.uniform(1.3, 1.9)
        both = [person, Figure(person.x * near / far + offset, near, height=height)]
        shown, whole = ((scenes.render(f) == np.float32(far)).sum() for f in (both, both[:1]))
        depth = scenes.plain_depth(scenes.render(both, rng))
        found = scenes.locate(
            scenes.new_locator(), depth, [scenes.jittered(person.box, rng)]
        ).positions
        is_right = abs(found.means[0, 2] / far - 1) < 0.05
        outcome = "within 5%" if is_right else "wrong" if found.known[0] else "no position"
        outcomes[min(int(5 * shown / whole), 4)][outcome] += 1
    kinds = ("within 5%", "no position", "wrong")
    print_heading("a new track; share in view", "cases", *(f"{kind}, %" for kind in kinds))
    for fifth, counts in sorted(outcomes.items(), reverse=True):
        shares = (100 * counts[kind] / counts.total() for kind in kinds)
        print_row(f"{20 * fifth} to {20 * fifth + 20}%", counts.total(), *shares)


def cost(name: str, message, people: list[Figure], **settings) -> None:
    """What the node's worker does beyond 2D, while both 3D topics are subscribed."""
    messages = ResultMessages(message_package, ["person"], None)
    locator, seconds = scenes.new_locator(**settings), []
    for stamp in 1 + np.arange(FRAMES) / 30:
        message.header = header(stamp)
        result = scenes.tracked_frame([person.box for person in people], stamp)
        times = [time.thread_time()]
        locator.add_depth(message)
        locator.add_result(result, 0)
        (with_depth,) = locator.release(0)
        times.append(time.thread_time())
        for built in (
            ("tracks_3d", with_depth),
            ("track_states", with_depth),
            ("track_states", result),
        ):
            serialize_message(*messages.build(*built))
            times.append(time.thread_time())
        locating, boxes, with_3d, without = np.diff(times)
        seconds.append((locating, boxes, with_3d - without, locating + boxes + with_3d - without))
        assert with_depth.located.measured.sum() == TRACKS
    print_row(name, *(f"{1000 * median:.2f}" for median in np.median(seconds, axis=0)))


def costs() -> None:
    people = [Figure((index - 9.5) * 0.5, 9, width=0.35) for index in range(TRACKS)]
    metres = scenes.render(people, np.random.default_rng(0))
    parts = ("measuring and filtering", "`~/tracks_3d`", "more in `~/track_states`")
    print_heading(f"{TRACKS} tracks, 640 x 480; median ms", *parts, "all")
    bent = info_message()
    bent.d = [-0.05, 0.01, 0.0, 0.0, 0.0]
    pose = geometry_msgs.msg.Transform()
    cost("raw", depth_message(metres, 0), people, info=info_message())
    in_odom = {"lookup": lambda *_: pose, "target_frame": "odom"}
    cost(
        "with distortion and a target frame", depth_message(metres, 0), people, info=bent, **in_odom
    )
    data = array.array("B", scenes.compressed_depth(metres, "16UC1"))
    packed = CompressedImage(format="16UC1; compressedDepth", data=data)
    cost("compressedDepth", packed, people, info=info_message())


if __name__ == "__main__":
    print(machine())
    costs()
    accuracy()
    first_sight()

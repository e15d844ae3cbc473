"""Positions from the floor, against the world coordinates of PETS09 and TUD-Stadtmitte.

Usage: python benchmarks/floor.py
"""

import time
from types import SimpleNamespace

import numpy as np
import yaml

from common import five_videos
from hat_tracker_ros.config import DepthConfig
from hat_tracker_ros.frame import Frame, Result
from hat_tracker_ros.messages.stamps import plain_header
from hat_tracker_ros.stream.calibration import DepthTopics
from hat_tracker_ros.stream.locator import Locator
from hat_tracker_ros.tracking import Detections, StrangerPrior, Tracker
from hat_tracker_ros.tracking.assignment import assign
from hat_tracker_ros.tracking.boxes import iou
from recorded import MIN_IOU, jobs
from runs import ours
from tables import print_heading, print_row

CHI_SQUARED_95 = 5.99  # of two dimensions


def locator_for(camera: dict, size: tuple[int, int]) -> Locator:
    focal, (x, y) = camera["focal_length"], camera["principal_point"]
    transform = SimpleNamespace(
        translation=SimpleNamespace(**dict(zip("xyz", camera["position"], strict=True))),
        rotation=SimpleNamespace(**dict(zip("xyzw", camera["orientation_xyzw"], strict=True))),
    )
    topics = DepthTopics("image", "", "camera_info")
    locator = Locator(DepthConfig(target_frame="world"), topics, lambda *_: transform)
    locator.calibration.info = SimpleNamespace(
        header=plain_header(0, "optical"), width=size[0], height=size[1],
        k=[focal, 0, x, 0, focal, y, 0, 0, 1], p=[0] * 12, d=[], distortion_model="plumb_bob",
        roi=SimpleNamespace(width=0, height=0, x_offset=0, y_offset=0), binning_x=0, binning_y=0,
    )  # fmt: skip
    return locator


def tracked(job: dict) -> list[Result]:
    tracker, results = Tracker(stranger_prior=StrangerPrior(*job["prior"])), []
    for number, stamp, table, embeddings, motion in job["frames"]:
        found = Detections(table[:, :4], table[:, 4], image_size=job["image_size"])
        tracks = tracker.update(found, stamp, motion, embed=embeddings.__getitem__)
        header = plain_header(round(stamp * 1e9), "optical")
        frame = Frame(number, stamp, None, header=header, image_size=job["image_size"])
        results.append(Result(frame, tracks, tracker.states()))
    return results


def cells(video, results: list[Result]) -> list:
    camera = yaml.safe_load((video.folder / "camera.yaml").read_text())
    truth = np.loadtxt(video.labels_path, delimiter=",")
    truth[:, 4:6] += truth[:, 2:4]
    locator, errors, surprises = locator_for(camera, results[0].frame.image_size), [], []
    for result in results:
        locator.add_result(result, 0)
        positions = next(locator.release(0)).located.positions
        labelled = truth[truth[:, 0] == result.frame.number]
        pairs = assign(iou(result.tracks.boxes, labelled[:, 2:6]) - MIN_IOU)
        for key, place in zip(result.tracks.ids[pairs[0]], labelled[pairs[1], 7:9], strict=True):
            row = (result.states.ids == key).argmax()
            miss = positions.means[row, :2] - place
            share = np.linalg.norm(miss) / np.linalg.norm(place - camera["position"][:2])
            errors.append(share if positions.known[row] else np.nan)
            if positions.known[row]:
                surprises.append(miss @ np.linalg.solve(positions.covariances[row, :2, :2], miss))
    shares = np.isfinite(errors).mean(), np.mean(np.less(surprises, CHI_SQUARED_95))
    return [*np.nanpercentile(errors, (50, 95)) * 100, *np.multiply(shares, 100)]


def cost() -> None:
    """What following adds to a frame of MOT17-09, on a made-up camera: medians of thread time."""
    from rclpy.serialization import serialize_message

    from hat_tracker_ros.messages.topics import ResultMessages
    from hat_tracker_ros.node.outputs import _as_bytes, message_package

    job, seconds = jobs()[3], []
    pose = {"position": [0, 0, 1.3], "orientation_xyzw": [-0.5, 0.5, -0.5, 0.5]}
    locator = locator_for(
        pose | {"focal_length": 1400, "principal_point": (960, 540)}, (1920, 1080)
    )
    messages = ResultMessages(message_package, ["person"], None, _as_bytes)
    plain, locked = ours(job), ours(job)
    for result, (_, stamp, table, *rest) in zip(tracked(job), job["frames"], strict=True):
        times = [time.thread_time()]
        plain(table, stamp, *rest)
        times.append(time.thread_time())
        tracks, target = locked(table, stamp, *rest), locked.tracker.target()
        times.append(time.thread_time())
        locator.add_result(result._replace(target=target), 0)
        (located,) = locator.release(0)
        times.append(time.thread_time())
        located = locator.calibration.with_bearing(located)
        for topic in ("target", "target_pose", "obstacles"):
            list(map(serialize_message, messages.build(topic, located)))
        seconds.append(np.diff([*times, time.thread_time()]))
        if target.box is None:
            locked.tracker.follow(int(tracks[-1, 4]))
    without, with_target, floor, building = 1000 * np.median(seconds, axis=0)
    print_heading("ms: the tracker", "the target adds", "the floor", "three messages")
    print_row(*(f"{one:.2f}" for one in (without, with_target - without, floor, building)))


if __name__ == "__main__":
    cost()
    print_heading(
        "%", "median error, of range", "95th percentile", "people with a position",
        "within the 95% ellipse",
    )  # fmt: skip
    for video, job in zip(five_videos(), jobs(), strict=True):
        if (video.folder / "camera.yaml").exists():
            print_row(video.name, *cells(video, tracked(job)))

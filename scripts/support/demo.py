"""Play a video into the node at its own pace, as a camera would, and draw what comes back."""

import argparse
import itertools
import sys
import time
from collections import Counter
from pathlib import Path

from tqdm import tqdm

from hat_tracker_ros.config_file import load_config
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.files import atomic_path
from hat_tracker_ros.offline.video import Video
from hat_tracker_ros.offline.writers import video_writer
from hat_tracker_ros.vision.drawing import Overlay
from local_ros import Rig, boxes_of, image_message, running_node


def stamp_of(message) -> tuple[int, int]:
    return message.header.stamp.sec, message.header.stamp.nanosec


def play(rig: Rig, video: Video, length: int) -> dict[int, object]:
    """Return the node's answer to each frame that it processed, by frame number."""
    numbers = {}
    frames = itertools.islice(video.frames(range(1, length + 1)), length)
    start = due = time.time()
    for number, stamp, image in tqdm(frames, "playing", length, unit="frame"):
        message = image_message(image, start + stamp)
        rig.spin_for(max(0.001, due + stamp - time.time()))
        rig.camera.publish(message)
        numbers[stamp_of(message)] = number
        if number == 1:  # the film starts once there is something to carry
            rig.wait_until(lambda: rig.tracks)
            due = time.time() - stamp
    rig.wait_until(lambda: rig.tracks and stamp_of(rig.tracks[-1]) == stamp_of(message))
    return {numbers[stamp_of(answer)]: answer for answer in rig.tracks}


def render(video: Video, answers: dict, path: Path) -> None:
    frames = itertools.islice(video.frames(answers), len(answers))
    overlay = Overlay()
    with atomic_path(path) as partial, video_writer(partial, video.frame_rate) as add_image:
        for number, stamp, image in tqdm(frames, "drawing", len(answers), unit="frame"):
            found = answers[number].detections
            boxes = boxes_of(answers[number])
            names = [d.results[0].hypothesis.class_id for d in found]
            ids = [int(d.id) for d in found]
            add_image(overlay.draw(image, stamp, ids, boxes, names), stamp)


def summarise(video: Video, length: int, answers: dict, diagnostics: dict[str, str]) -> str:
    seen = [detection for answer in answers.values() for detection in answer.detections]
    classes = Counter({d.id: d.results[0].hypothesis.class_id for d in seen}.values())
    by_class = ", ".join(f"{count} {name}" for name, count in classes.most_common())
    with_boxes = sum(bool(answer.detections) for answer in answers.values())
    return (
        f"Played    {length} frames of {video.path.name} at {video.frame_rate:.1f} Hz\n"
        f"Answered  {len(answers)} of them, {with_boxes} with boxes, "
        f"after {diagnostics['arrival_to_publish_ms']} ms (median)\n"
        f"Tracks    {classes.total()}: {by_class or 'nothing was detected'}\n"
        f"In view   {len(seen) / len(answers):.1f} on average\n"
        f"Detector  {diagnostics['detector_engine']}, {diagnostics['detector_hz']} times a second, "
        f"{diagnostics['detector_lag_ms']} ms after the image (median)\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--seconds", type=float, default=float("inf"))
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    load_config(None, arguments.set)  # a bad setting is refused before anything starts
    video, result = Video(arguments.video), arguments.out / "tracks.mp4"
    if result.resolve() == video.path.resolve():
        raise InputError(f"the result would overwrite {video.path}; copy it elsewhere first")
    length = max(1, round(min(video.length, arguments.seconds * video.frame_rate)))

    print("==> Starting the node", flush=True)
    with running_node(arguments.set) as rig:
        rig.start_camera(timeout=3600)  # the first start downloads the models
        answers = play(rig, video, length)
        summary = summarise(video, length, answers, rig.values())
    render(video, answers, result)
    with atomic_path(arguments.out / "summary.txt") as partial:
        partial.write_text(summary)
    print(f"\n{summary}Video     {result}")


if __name__ == "__main__":
    try:
        main()
    except (InputError, OSError) as error:
        sys.exit(f"demo: {error}")
    except KeyboardInterrupt:
        sys.exit(130)

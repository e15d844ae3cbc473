"""Results as MOTChallenge rows, as annotated video and as a bag."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from fractions import Fraction
from functools import partial
from pathlib import Path

import cv2

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.files import naming_full_disk
from hat_tracker_ros.frame import Result
from hat_tracker_ros.messages.topics import SETTINGS_TOPIC, TARGET_TOPICS, TOPICS, ResultMessages
from hat_tracker_ros.offline.background import write_behind
from hat_tracker_ros.offline.frames import Write
from hat_tracker_ros.offline.motchallenge import format_rows
from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.vision.drawing import Overlay

_TIME_BASE = Fraction(1, 90_000)
_MIN_FRAME_SECONDS = 5e-5
_MAX_SIDE = 16_384


@contextmanager
def open_writer(
    scratch: Path,
    path: Path,
    frame_rate: float,
    class_names: list[str],
    overlay: bool,
    settings: str,
) -> Iterator[Write]:
    """`scratch` will become `path`. `overlay` adds the annotated images to a bag."""
    if path.suffix.lower() == ".txt":
        writer: AbstractContextManager[Write] = _row_writer(scratch)
    elif path.suffix.lower() == ".mp4":
        writer = write_behind(_overlay_writer(scratch, frame_rate, class_names))
    else:
        writer = write_behind(_bag_writer(scratch, class_names, overlay, settings))
    with naming_full_disk(path), writer as write:
        yield naming_full_disk(path)(write)  # or another output would take the blame


@contextmanager
def _row_writer(path: Path) -> Iterator[Write]:
    with path.open("w", encoding="utf-8") as file:
        yield lambda result: file.write(format_rows(result.frame.number, result.tracks))


@contextmanager
def _bag_writer(
    path: Path, class_names: list[str], overlay: bool, settings: str
) -> Iterator[Write]:
    from hat_tracker_ros.offline.bags.definitions import Package
    from hat_tracker_ros.offline.bags.writer import bag_writer, image_message

    messages = ResultMessages(Package, class_names, partial(image_message, encoding="jpeg"))
    names = {topic: topic for topic in TOPICS | TARGET_TOPICS}
    names |= {"overlay": "overlay/compressed" * overlay, "obstacles_clearing": ""}
    with bag_writer(path) as bag:
        untold = [Package("std_msgs").String(data=settings)]

        def write(result: Result) -> None:
            if untold:
                bag.add(SETTINGS_TOPIC, result.frame.arrival, untold.pop())
            for topic, name in (names | ({} if result.target.id else {"target": ""})).items():
                for message in messages.build(topic, result) if name else ():
                    bag.add(f"/hat_tracker/{name}", result.frame.arrival, message)

        yield write


@contextmanager
def _overlay_writer(path: Path, frame_rate: float, class_names: list[str]) -> Iterator[Write]:
    overlay = Overlay()
    with video_writer(path, frame_rate) as add_image:

        def write(result: Result) -> None:
            if result.frame.canvas is not None:
                add_image(overlay.draw_result(result, class_names), result.frame.stamp)

        yield write


@contextmanager
def video_writer(path: Path, frame_rate: float) -> Iterator[Callable[[Array, float], None]]:
    """Yield a function that adds a BGR image to an H.264 file, shown at its stamp.

    With no image there is no file.
    """
    import av

    with av.open(str(path.resolve()), "w", "mp4") as container:
        rate = Fraction(frame_rate).limit_denominator(1001) or 1
        stream = container.add_stream("libx264", rate, {"preset": "ultrafast"})
        stream.codec_context.time_base = _TIME_BASE
        start: float | None = None
        shown = 0.0

        def add_image(image: Array, stamp: float) -> None:
            nonlocal start, shown
            # Players need 4:2:0 colour, which needs even sides.
            bottom, right = image.shape[0] % 2, image.shape[1] % 2
            even: Array = cv2.copyMakeBorder(image, 0, bottom, 0, right, cv2.BORDER_REPLICATE)
            if start is None:
                if max(even.shape) > _MAX_SIDE:
                    problem = f"H.264 holds no image with a side over {_MAX_SIDE:,} pixels"
                    raise InputError(f"cannot write {path.name}: {problem}")
                start = stamp
                stream.codec_context.height, stream.codec_context.width = even.shape[:2]
            elif stamp - start < shown + _MIN_FRAME_SECONDS:  # a bag's stamps may repeat or go back
                start = (
                    stamp
                    - shown
                    - (_MIN_FRAME_SECONDS if stamp - start >= shown else 1 / frame_rate)
                )
            shown = stamp - start
            planes: Array = cv2.cvtColor(even, cv2.COLOR_BGR2YUV_I420)
            picture = av.VideoFrame.from_ndarray(planes, format="yuv420p")
            picture.pts, picture.time_base = round(shown / _TIME_BASE), _TIME_BASE
            container.mux(stream.encode(picture))

        yield add_image
        if start is not None:
            container.mux(stream.encode())

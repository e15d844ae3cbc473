"""Opening a recording of any kind. No frame is read until it is asked for."""

import logging
from collections.abc import Collection, Iterator
from pathlib import Path

from hat_tracker_ros.config import Config
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.files import plain_name
from hat_tracker_ros.frame import Frame
from hat_tracker_ros.offline.frames import Selection, Source, stamped_frame
from hat_tracker_ros.offline.images import image_files, read_image, stamps_in_names
from hat_tracker_ros.offline.motchallenge import Sequence, is_sequence
from hat_tracker_ros.offline.recordings import is_bag
from hat_tracker_ros.offline.video import Video
from hat_tracker_ros.tracking import Detections
from hat_tracker_ros.tracking.boxes import Array

ASSUMED_FRAME_RATE = 30.0

_log = logging.getLogger(__name__)


def open_source(path: Path, selection: Selection, config: Config | None = None) -> Source:
    """Open a bag, a MOTChallenge sequence, a folder of images or a video."""
    if is_bag(path):
        from hat_tracker_ros.offline.bags.source import open_bag

        return open_bag(path, selection, config or Config())
    if selection.image_topic or selection.detections_topic or selection.depth_topic:
        raise InputError(f"only a bag has topics, and {path} is none")
    if is_sequence(path):
        return open_sequence(Sequence.open(path, selection.frame_rate), selection)
    if selection.detections:
        raise InputError(f"--detections needs a MOTChallenge sequence or a bag; {path} is neither")
    return _open_images(path, selection) if path.is_dir() else _open_video(path, selection)


def _open_video(path: Path, selection: Selection) -> Source:
    video = Video(path)
    frames = (stamped_frame(*frame) for frame in video.frames(selection.wanted(video.length)))
    count = len(selection.chosen(video.length))
    return Source(path.stem, video.frame_rate / selection.stride, count, frames, [path])


def _open_images(folder: Path, selection: Selection) -> Source:
    files, rate = image_files(folder), selection.frame_rate or ASSUMED_FRAME_RATE
    named = None if selection.frame_rate else stamps_in_names(files)
    if not named and not selection.frame_rate:
        _log.warning("%s is taken to have %g frames a second; if not, give --fps", folder, rate)
    stamps = named or [index / rate for index in range(len(files))]
    numbers = selection.chosen(len(files))
    frames = (
        stamped_frame(number, stamps[number - 1], read_image(files[number - 1]))
        for number in numbers
    )
    return Source(plain_name(folder), rate / selection.stride, len(numbers), frames, files)


def open_sequence(sequence: Sequence, selection: Selection) -> Source:
    numbers, files = selection.chosen(sequence.length), image_files(sequence.image_folder)
    images = _images(sequence, files, numbers) if selection.images else (None for _ in numbers)
    rows = sequence.detections().by_frame() if selection.detections else None

    def frames() -> Iterator[Frame]:
        for number, image in zip(numbers, images, strict=True):
            found = None if rows is None else Detections(rows[number].boxes, rows[number].scores)
            yield stamped_frame(number, sequence.stamp(number), image, found)

    texts = [sequence.info_path, sequence.detections_path, sequence.labels_path]
    rate = sequence.frame_rate / selection.stride
    return Source(
        sequence.name, rate, len(numbers), frames(), [sequence.video_path, *texts, *files]
    )


def _images(sequence: Sequence, files: list[Path], numbers: Collection[int]) -> Iterator[Array]:
    if files:
        _check_length(sequence.image_folder, len(files), sequence)
        return (read_image(files[number - 1]) for number in numbers)
    if not sequence.video_path.exists():
        raise InputError(
            f"{sequence.folder} has no images in {sequence.image_folder.name}/ and no video.mp4; "
            "--detections --no-images tracks its det/det.txt alone"
        )
    video = Video(sequence.video_path)
    _check_length(video.path, video.length, sequence)
    return (image for _, _, image in video.frames(numbers))


def _check_length(path: Path, count: int, sequence: Sequence) -> None:
    if count < sequence.length:
        raise InputError(f"{path} has {count} frames, but seqLength is {sequence.length}")

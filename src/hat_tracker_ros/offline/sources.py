"""Recordings as streams of frames."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.offline.motchallenge import Sequence, find_sequences, second_half_start
from hat_tracker_ros.offline.video import Video
from hat_tracker_ros.tracking import Detections
from hat_tracker_ros.tracking.boxes import Array

_IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp")


@dataclass(frozen=True)
class Selection:
    """Which frames of a recording to read, and what of them."""

    stride: int = 1
    second_half: bool = False
    detections: bool = False
    images: bool = True

    def __post_init__(self) -> None:
        if self.stride < 1:
            raise InputError(f"--stride must be at least 1, got {self.stride}")

    def frame_numbers(self, length: int) -> range:
        return range(second_half_start(length) if self.second_half else 1, length + 1, self.stride)


@dataclass(frozen=True)
class Frame:
    number: int  # the source's own, from 1
    stamp: float
    image: Array | None
    detections: Detections | None = None


@dataclass(frozen=True)
class Source:
    name: str
    frame_rate: float  # of the selected frames
    length: int
    frames: Iterator[Frame]
    inputs: list[Path]  # files that no output may replace


def open_sources(path: Path, selection: Selection) -> list[Source]:
    """Open a video, a MOTChallenge sequence or a folder of sequences."""
    if path.is_dir():
        return [open_sequence(sequence, selection) for sequence in find_sequences(path)]
    video = Video(path)
    if selection.detections:
        raise InputError(f"--detections needs a MOTChallenge sequence, and {path} is a video")
    numbers = selection.frame_numbers(video.length)
    frames = (Frame(*frame) for frame in video.frames(numbers))
    return [Source(path.stem, video.frame_rate / selection.stride, len(numbers), frames, [path])]


def open_sequence(sequence: Sequence, selection: Selection) -> Source:
    numbers = selection.frame_numbers(sequence.length)
    images = _images(sequence, numbers) if selection.images else (None for _ in numbers)
    rows = sequence.detections().by_frame() if selection.detections else None

    def frames() -> Iterator[Frame]:
        for number, image in zip(numbers, images, strict=True):
            found = None if rows is None else Detections(rows[number].boxes, rows[number].scores)
            yield Frame(number, sequence.stamp(number), image, found)

    inputs = [sequence.video_path, sequence.detections_path, sequence.labels_path]
    rate = sequence.frame_rate / selection.stride
    return Source(sequence.name, rate, len(numbers), frames(), inputs)


def _images(sequence: Sequence, numbers: range) -> Iterator[Array]:
    files = [
        file
        for file in sequence.image_folder.glob("[!.]*")
        if file.suffix.lower() in _IMAGE_SUFFIXES
    ]
    if files:
        files.sort(key=lambda file: (len(file.stem), file.stem))  # 9 before 10, padded or not
        _check_length(sequence.image_folder, len(files), sequence)
        return (_read_image(files[number - 1]) for number in numbers)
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


def _read_image(path: Path) -> Array:
    image = cv2.imread(str(path))
    if image is None:
        raise InputError(f"cannot read {path} as an image")
    return image

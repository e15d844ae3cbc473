"""Opening a recording of any kind. No frame is read until it is asked for."""

import logging
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from hat_tracker_ros.config import Config
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.files import plain_name
from hat_tracker_ros.frame import Frame
from hat_tracker_ros.offline.frames import Selection, Source, stamped_frame
from hat_tracker_ros.offline.images import numbered_images, read_image, stamps_in_names
from hat_tracker_ros.offline.motchallenge import Sequence, is_sequence
from hat_tracker_ros.offline.recordings import check_is_stored, is_bag
from hat_tracker_ros.offline.remarks import Remarks
from hat_tracker_ros.offline.video import Video
from hat_tracker_ros.stream.intake import Intake
from hat_tracker_ros.tracking import Detections
from hat_tracker_ros.tracking.boxes import Array

ASSUMED_FRAME_RATE = 30.0

_log = logging.getLogger(__name__)


def open_source(path: Path, selection: Selection, config: Config | None = None) -> Source:
    """Open a bag, a MOTChallenge sequence, a folder of images or a video."""
    check_is_stored(path)
    config = config or Config()
    if is_bag(path):
        from hat_tracker_ros.offline.bags.source import open_bag

        return open_bag(path, selection, config)
    if selection.image_topic or selection.detections_topic or selection.has_metres:
        raise InputError(f"only a bag has topics, and {path} is none")
    if is_sequence(path):
        return open_sequence(Sequence.open(path, selection.frame_rate), selection, config)
    if selection.detections:
        raise InputError(f"--detections needs a MOTChallenge sequence or a bag; {path} is neither")
    return _taken_in((_open_images if path.is_dir() else _open_video)(path, selection), config)


def _taken_in(source: Source, config: Config) -> Source:
    intake = Intake(source.class_names, config.cameras.rotation_of())
    return replace(source, frames=(intake.take(one, config.detector) for one in source.frames))


def _open_video(path: Path, selection: Selection) -> Source:
    video, remarks, given = Video(path), Remarks(), selection.frame_rate
    rate = given or video.frame_rate
    if not given and not video.stated_length:
        _log.warning("%s states no length, and may have no frame times; if so, give --fps", path)
    length = video.length if selection.second_half else video.stated_length
    frames = (
        stamped_frame(number, (number - 1) / rate if given else stamp, image)
        for number, stamp, image in video.frames(selection.wanted(length), remarks)
    )
    count = len(selection.chosen(length))
    return Source(path.stem, rate / selection.stride, count, frames, [path], remarks=remarks)


def _open_images(folder: Path, selection: Selection) -> Source:
    remarks, rate = Remarks(), selection.frame_rate or ASSUMED_FRAME_RATE
    files = numbered_images(folder, remarks)
    named = None if selection.frame_rate else stamps_in_names(list(files.values()))
    if not named and not selection.frame_rate:
        _log.warning("%s is taken to have %g frames a second; if not, give --fps", folder, rate)
    numbers = selection.chosen(max(files, default=0))
    frames = (
        stamped_frame(number, named[number - 1] if named else (number - 1) / rate, image)
        for number, image in _read_files(files, numbers, remarks)
    )
    given = (plain_name(folder), rate / selection.stride, len(numbers), frames, [*files.values()])
    return Source(*given, remarks=remarks)


def open_sequence(sequence: Sequence, selection: Selection, config: Config | None = None) -> Source:
    numbers, remarks, files = selection.chosen(sequence.length), Remarks(), {}
    images: Iterator[tuple[int, Array]] = iter(())
    if selection.images:
        files = numbered_images(sequence.image_folder, remarks, sequence.length)
        images = _images(sequence, files, numbers, remarks)
    rows, class_names = None, [""]
    if selection.detections:
        table, class_names = sequence.named_detections()
        rows = table.by_frame()
        _note_excess(sequence.detections_path, max(rows, default=0), sequence, remarks)

    def frames() -> Iterator[Frame]:
        ahead = next(images, None)
        for number in numbers:
            image, found = None, None
            if ahead and ahead[0] == number:
                image = ahead[1]
            if rows is not None:
                found = Detections(rows[number].boxes, rows[number].scores, rows[number].classes)
            if image is not None or found is not None or not selection.images:
                yield stamped_frame(number, sequence.stamp(number), image, found)
            if image is not None:
                ahead = next(images, None)

    inputs = [sequence.video_path, sequence.info_path, sequence.detections_path]
    inputs += [sequence.labels_path, *files.values()]
    rate = sequence.frame_rate / selection.stride
    source = Source(sequence.name, rate, len(numbers), frames(), inputs, class_names, remarks)
    return _taken_in(source, config or Config())


def _read_files(
    files: dict[int, Path], numbers: Collection[int], remarks: Remarks
) -> Iterator[tuple[int, Array]]:
    for number in numbers:
        if number in files:
            yield number, read_image(files[number])
        else:
            remarks.add("missing", f"frame {number}: no image has its number")


def _images(
    sequence: Sequence, files: dict[int, Path], numbers: Collection[int], remarks: Remarks
) -> Iterator[tuple[int, Array]]:
    if files:
        _check_length(sequence.image_folder, max(files), sequence)
        _note_excess(sequence.image_folder, max(files), sequence, remarks)
        return _read_files(files, numbers, remarks)
    if not sequence.video_path.exists():
        raise InputError(
            f"{sequence.folder} has no images in {sequence.image_folder.name}/ and no video.mp4; "
            "--detections --no-images tracks its det/det.txt alone"
        )
    video = Video(sequence.video_path)
    if video.stated_length < sequence.length:
        _check_length(video.path, video.length, sequence)

    def decoded() -> Iterator[tuple[int, Array]]:
        last = 0
        for last, _, image in video.frames(
            {*numbers, sequence.length, sequence.length + 1}, remarks
        ):
            if last > sequence.length:
                return _note_excess(video.path, last, sequence, remarks)
            if last in numbers:
                yield last, image
        if last < sequence.length and not remarks.damage:
            remarks.damage = f"{video.path} ends before frame {sequence.length}, its seqLength"
        return None

    return decoded()


def _check_length(path: Path, count: int, sequence: Sequence) -> None:
    if count < sequence.length:
        raise InputError(f"{path} has {count} frames, but seqLength is {sequence.length}")


def _note_excess(path: Path, last: int, sequence: Sequence, remarks: Remarks) -> None:
    if last > sequence.length:
        problem = f"{path.name} has frame {last}, but seqLength is {sequence.length}"
        remarks.notes.append(f"{problem}; the frames after that are left out")

"""A bag's frames, paired and timed as the node does it."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from hat_tracker_ros.config import Config
from hat_tracker_ros.errors import FrameError, InputError
from hat_tracker_ros.frame import Frame
from hat_tracker_ros.messages.stamps import stamp_seconds
from hat_tracker_ros.offline.bags import topics
from hat_tracker_ros.offline.bags.decoding import decode
from hat_tracker_ros.offline.bags.reader import Bag
from hat_tracker_ros.offline.bags.video import VideoDecoder, codec_of
from hat_tracker_ros.offline.frames import Selection, Source
from hat_tracker_ros.offline.recordings import recording_name
from hat_tracker_ros.offline.remarks import Remarks
from hat_tracker_ros.stream.inputs import Inputs, Messages

_NOMINAL_FRAME_RATE = 30.0
_UNUSABLE = "unusable and skipped"
_FATES = {"late": "out of order and skipped"}


def open_bag(path: Path, selection: Selection, config: Config) -> Source:
    if selection.frame_rate:
        raise InputError(
            f"--fps does not apply to {path}: a bag's frames are timed by their stamps"
        )
    bag = Bag(path)
    reading = _Reading(bag, selection, config)
    journals = [Path(f"{file}-wal") for file in bag.files]
    source = Source(
        recording_name(path),
        _NOMINAL_FRAME_RATE / selection.stride,
        len(selection.frame_numbers(reading.leading.count)),
        reading.frames(),
        [*bag.files, *journals, path / "metadata.yaml"],
        reading.inputs.reader.class_names,
        reading.remarks,
    )
    if not selection.has_metres:
        return source
    from hat_tracker_ros.offline.bags.depth import DepthReading

    image = reading.images.name if reading.images else ""
    depth = DepthReading(bag, image, selection, config.depth, source)
    return replace(source, open_depth=depth.open)


class _Reading:
    """Frames are the messages of the leading topic: the detections if taken, else the images."""

    def __init__(self, bag: Bag, selection: Selection, config: Config) -> None:
        self._bag, self._selection, self._config = bag, selection, config
        takes_both = selection.images and selection.detections
        self.remarks, self.inputs = Remarks(), Inputs(takes_both, config.cameras.rotation_of())
        self.images = topics.image_topic(bag, selection.image_topic) if selection.images else None
        if self.images and not selection.detections:
            self.leading = self.images
        else:
            self.leading = topics.detections_topic(bag, selection.detections_topic)

    def frames(self) -> Iterator[Frame]:
        wanted, has_boxes = self._selection.wanted(self.leading.count), False
        for messages in self._joined():
            if messages.number in wanted:
                try:
                    frame = self._frame(messages)
                except FrameError as error:
                    self._skip(messages.number, error)
                    continue
                has_boxes |= bool(frame.detections or frame.unwanted)
                yield frame
        self.remarks.damage = self._bag.damage
        if self._selection.detections and not has_boxes and _UNUSABLE in self.remarks.counts:
            problem = f"no message with boxes could be read on {self.leading.name}"
            self.remarks.damage = f"{self._bag.path}: {problem}"

    def _joined(self) -> Iterator[Messages]:
        for message in self._messages():
            yield from self.inputs.join(message)
        yield from self.inputs.release(math.inf)

    def _messages(self) -> Iterator[Messages]:
        counts, video = Counter[str](), None
        for record in self._bag.records({self.leading.name, (self.images or self.leading).name}):
            name = record.topic.name
            counts[name] += 1
            is_image = self.images and name == self.images.name
            skip = self._skip_image if is_image else self._skip
            try:
                message = decode(record)
                codec = is_image and codec_of(message)
            except FrameError as error:
                skip(counts[name], error)
                continue
            image, found = (message, None) if is_image else (None, message)
            messages = Messages(image, found, record.time, counts[name])
            if codec:
                video = video or VideoDecoder(codec, skip)
                yield from video.decode(messages)
            else:
                yield messages
        yield from video.finish() if video else ()

    def _frame(self, messages: Messages) -> Frame:
        number, stamp = messages.number, stamp_seconds(messages.header)
        time = self._advance(number, stamp, messages.arrival * 1e-9)
        if self.images and messages.image is None:
            problem = f"no image on {self.images.name} has its stamp"
            if nearest := messages.nearest_image:
                problem += f" (the nearest is {stamp_seconds(nearest.header) - stamp:+.3f} s off)"
            self.remarks.add("tracked without appearance", f"frame {number}: {problem}")
        return self.inputs.read(messages, time, self._config.detector)

    def _advance(self, number: int, stamp: float, recorded: float) -> float:
        timeline = self.inputs.timeline
        rewinds, jumps = timeline.rewinds, timeline.jumps
        time = timeline.advance(stamp, recorded)
        for fate, cause in {
            "out of order": timeline.rewinds > rewinds and "time went back, which ends all tracks",
            "after a jump of the clock": timeline.jumps > jumps and "tracking went on",
            "timed by the recorder's clock": timeline.estimated_because,
        }.items():
            if cause:
                self.remarks.add(fate, f"frame {number}: {cause}")
        return time

    def _skip_image(self, number: int, error: FrameError) -> None:
        if self.images is self.leading:  # else its detections go on without it
            self._skip(number, error)

    def _skip(self, number: int, error: FrameError) -> None:
        fate = _FATES.get(error.cause, _UNUSABLE)
        self.remarks.add(fate, f"frame {number}: {error}")

"""A bag's frames, paired and timed as the node does it."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from hat_tracker_ros.config import Config
from hat_tracker_ros.errors import FrameError
from hat_tracker_ros.frame import Frame
from hat_tracker_ros.messages.stamps import stamp_seconds
from hat_tracker_ros.offline.bags import topics
from hat_tracker_ros.offline.bags.decoding import decode
from hat_tracker_ros.offline.bags.reader import Bag
from hat_tracker_ros.offline.frames import Remarks, Selection, Source
from hat_tracker_ros.offline.recordings import recording_name
from hat_tracker_ros.stream.inputs import Inputs, Messages

_NOMINAL_FRAME_RATE = 30.0
_FATES = {"late": "out of order and skipped"}


def open_bag(path: Path, selection: Selection, config: Config) -> Source:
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
    if not selection.depth_topic:
        return source
    from hat_tracker_ros.offline.bags.depth import DepthReading

    image = reading.images.name if reading.images else ""
    depth = DepthReading(bag, image, selection, config.depth, reading.remarks)
    return replace(source, open_depth=depth.open)


class _Reading:
    """Frames are the messages of the leading topic: the detections if taken, else the images."""

    def __init__(self, bag: Bag, selection: Selection, config: Config) -> None:
        self._bag, self._selection, self._config = bag, selection, config
        self.remarks, self.inputs = Remarks(), Inputs(selection.images and selection.detections)
        self.images = topics.image_topic(bag, selection.image_topic) if selection.images else None
        if self.images and not selection.detections:
            self.leading = self.images
        else:
            self.leading = topics.detections_topic(bag, selection.detections_topic)

    def frames(self) -> Iterator[Frame]:
        wanted = self._selection.wanted(self.leading.count)
        for messages in self._joined():
            if messages.number in wanted:
                try:
                    yield self._frame(messages)
                except FrameError as error:
                    self._skip(messages.number, error)
        self.remarks.damage = self._bag.damage

    def _joined(self) -> Iterator[Messages]:
        counts = Counter[str]()
        for record in self._bag.records({self.leading.name, (self.images or self.leading).name}):
            name = record.topic.name
            counts[name] += 1
            try:
                message = decode(record)
            except FrameError as error:
                if name == self.leading.name:  # else its detections go on without it
                    self._skip(counts[name], error)
                continue
            is_image = self.images and name == self.images.name
            image, found = (message, None) if is_image else (None, message)
            yield from self.inputs.join(Messages(image, found, record.time, counts[name]))
        yield from self.inputs.release(math.inf)

    def _frame(self, messages: Messages) -> Frame:
        number = messages.number
        time = self._advance(number, stamp_seconds(messages.header), messages.arrival * 1e-9)
        if self.images and messages.image is None:
            problem = f"no image on {self.images.name} has its stamp"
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

    def _skip(self, number: int, error: FrameError) -> None:
        fate = _FATES.get(error.cause, "unusable and skipped")
        self.remarks.add(fate, f"frame {number}: {error}")

"""A bag's frames, paired and timed as the node does it."""

import math
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from hat_tracker_ros.config import Config
from hat_tracker_ros.errors import FrameError
from hat_tracker_ros.messages.detections import DetectionReader
from hat_tracker_ros.messages.images import image_to_bgr
from hat_tracker_ros.messages.pairing import Pair, Pairing
from hat_tracker_ros.messages.stamps import Timeline, stamp_seconds
from hat_tracker_ros.offline.bags import topics
from hat_tracker_ros.offline.bags.decoding import decode
from hat_tracker_ros.offline.bags.definitions import nanoseconds
from hat_tracker_ros.offline.bags.reader import Bag
from hat_tracker_ros.offline.frames import Frame, Origin, Remarks, Selection, Source
from hat_tracker_ros.offline.recordings import recording_name

_NOMINAL_FRAME_RATE = 30.0
_FATES = {"late": "out of order and skipped"}


class _Arrival(NamedTuple):
    number: int
    recorded: int
    image: Any | None
    detections: Any | None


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
        reading.detections.class_names,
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
        self.remarks, self.detections = Remarks(), DetectionReader()
        self._timeline = Timeline()
        self.images = topics.image_topic(bag, selection.image_topic) if selection.images else None
        if self.images and not selection.detections:
            self.leading = self.images
        else:
            self.leading = topics.detections_topic(bag, selection.detections_topic)

    def frames(self) -> Iterator[Frame]:
        wanted = self._selection.wanted(self.leading.count)
        for arrival in self._arrivals():
            if arrival.number in wanted:
                try:
                    yield self._frame(arrival)
                except FrameError as error:
                    self._skip(arrival.number, error)
        self.remarks.damage = self._bag.damage

    def _arrivals(self) -> Iterator[_Arrival]:
        pairing = Pairing() if self.images and self._selection.detections else None
        waiting, counts = deque[tuple[int, int]](), Counter[str]()

        def released(pairs: list[Pair]) -> list[_Arrival]:
            return [_Arrival(*waiting.popleft(), *pair) for pair in pairs]

        for record in self._bag.records({self.leading.name, (self.images or self.leading).name}):
            name, now = record.topic.name, record.time * 1e-9
            counts[name] += 1
            try:
                message = decode(record)
            except FrameError as error:
                if name == self.leading.name:  # else its detections go on without it
                    self._skip(counts[name], error)
                continue
            if name != self.leading.name:
                yield from released(pairing.add_image(message, now) if pairing else [])
                continue
            waiting.append((counts[name], record.time))
            if pairing:
                yield from released(pairing.add_detections(message, now))
            else:
                yield from released([(message, None) if self.images else (None, message)])
        yield from released(pairing.release(math.inf) if pairing else [])

    def _frame(self, arrival: _Arrival) -> Frame:
        number, recorded, image, detections = arrival
        header = (detections or image).header  # type: ignore[union-attr]
        time = self._advance(number, stamp_seconds(header), recorded * 1e-9)
        found = scale = None
        if detections is not None:
            found, scale = self.detections.read_with_scale(detections, self._config.detector)
        if self.images and image is None:
            problem = f"no image on {self.images.name} has its stamp"
            self.remarks.add("tracked without appearance", f"frame {number}: {problem}")
        origin = Origin(nanoseconds(header), header.frame_id, recorded)
        return Frame(number, time, image and image_to_bgr(image), found, scale, origin)

    def _advance(self, number: int, stamp: float, recorded: float) -> float:
        timeline = self._timeline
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

"""One camera's image and detection messages, joined by stamp, timed and decoded."""

import time
from contextlib import suppress
from typing import Any, NamedTuple

from hat_tracker_ros.config import DetectorConfig
from hat_tracker_ros.errors import FrameError
from hat_tracker_ros.frame import Frame
from hat_tracker_ros.messages.detections import DetectionReader
from hat_tracker_ros.messages.images import image_to_bgr
from hat_tracker_ros.stream.intake import Intake
from hat_tracker_ros.stream.pairing import Pairing
from hat_tracker_ros.stream.timeline import Timeline


class Messages(NamedTuple):
    """A frame as it arrives. Decoding waits until it is known not to be dropped."""

    image: Any | None
    detections: Any | None
    arrival: int  # nanoseconds, on any one clock
    number: int = 0
    nearest_image: Any | None = None  # for detections without one of their own

    @property
    def header(self) -> Any:
        return (self.detections or self.image).header  # type: ignore[union-attr]


class Inputs:
    """`read` may be called on one thread, and the rest on another."""

    def __init__(
        self, takes_both: bool, rotation: int, reader: DetectionReader | None = None
    ) -> None:
        """Cameras that share a `reader` number their classes alike."""
        self.reader, self._takes_both = reader or DetectionReader(), takes_both
        self._intake = Intake(self.reader.class_names, rotation)
        self.restart()

    def restart(self) -> None:
        self.timeline, self.pairing = Timeline(), Pairing()

    def join(self, message: Messages) -> list[Messages]:
        """Take an image or detections, and return the frames that are now whole."""
        now = message.arrival * 1e-9
        if not self._takes_both:
            return [message]
        if message.image:
            self.pairing.add_image(message.image, now)
        else:
            self.pairing.add_detections(message, now)
        return self.release(now)

    def release(self, now: float) -> list[Messages]:
        """The detections that have their image, or have waited long enough for it."""
        return [
            found._replace(image=image, nearest_image=nearest)
            for image, found, nearest in self.pairing.release(now)
        ]

    def read(self, messages: Messages, stamp: float, config: DetectorConfig) -> Frame:
        started = time.perf_counter()
        image = messages.image and image_to_bgr(messages.image)
        frame = Frame(
            messages.number, stamp, image, header=messages.header, arrival=messages.arrival
        )
        frame.detections = messages.detections and self.reader.read(messages.detections)
        if messages.nearest_image:
            with suppress(FrameError):  # it is only drawn on
                frame.canvas = image_to_bgr(messages.nearest_image)
        self._intake.take(frame, config)
        frame.seconds["decoding"] = time.perf_counter() - started
        return frame

"""Another detector's messages with the images that they were found in."""

from collections import deque
from typing import Any

from hat_tracker_ros.limits import MAX_DETECTOR_LAG
from hat_tracker_ros.messages.stamps import stamp_seconds

TOLERANCE = 0.005  # seconds between two stamps of one frame
PATIENCE = 0.2  # seconds that detections wait for their image
KEPT_IMAGES = 120
KEPT_BYTES = 256 * 2**20

Pair = tuple[Any | None, Any, Any | None]  # their own image, the detections, else the nearest image


class RecentImages:
    """Image messages by stamp, within a count and a size, both raised by `extra` images."""

    def __init__(self, extra: int = 0) -> None:
        self._extra = extra
        self._images: deque[tuple[float, Any]] = deque()

    def add(self, image: Any) -> None:
        self._images.append((stamp_seconds(image.header), image))
        room = min(max(KEPT_BYTES // (len(image.data) + 1), 1), KEPT_IMAGES) + self._extra
        while len(self._images) > room:
            self._images.popleft()

    def nearest(self, stamp: float) -> tuple[float, Any | None]:
        """The seconds between the stamps, and the image; infinity and None if there is none."""
        # Newest first, so that a looping bag's old images are not taken.
        gaps = ((abs(other - stamp), image) for other, image in reversed(self._images))
        return min(gaps, key=lambda pair: pair[0], default=(float("inf"), None))

    def has_passed(self, stamp: float) -> bool:
        return bool(self._images) and self._images[-1][0] > stamp

    def drop_before(self, image: Any) -> None:
        while self._images[0][1] is not image:
            self._images.popleft()

    def discard(self, image: Any) -> None:
        """After `drop_before`."""
        if self._images and self._images[0][1] is image:
            self._images.popleft()


class Pairing:
    """Every detections message comes out once, in order. Times are arrivals, on any one clock."""

    def __init__(self) -> None:
        self._images = RecentImages()
        self._waiting: deque[tuple[float, Any]] = deque()
        self._last_image = float("-inf")
        self.miss: float | None = None  # seconds from the latest unpaired stamp to any image

    def add_image(self, image: Any, now: float) -> None:
        self._images.add(image)
        self._last_image = now

    def add_detections(self, detections: Any, now: float) -> None:
        self._waiting.append((now, detections))

    def has_images(self, now: float) -> bool:
        return now - self._last_image <= 5 * PATIENCE

    def has_just_passed(self, stamp: float) -> bool:
        return self._images.has_passed(stamp) and self._images.nearest(stamp)[0] < MAX_DETECTOR_LAG

    def release(self, now: float) -> list[Pair]:
        pairs = []
        while self._waiting:
            arrival, detections = self._waiting[0]
            stamp = stamp_seconds(detections.header)
            (gap, image), nearest = self._images.nearest(stamp), None
            if gap > TOLERANCE:
                is_overtaken = self._images.has_passed(stamp)
                is_given_up = self.miss is not None and not self.has_images(now)
                if now - arrival < PATIENCE and not is_overtaken and not is_given_up:
                    break
                image, nearest, self.miss = None, image, gap
            else:
                self.miss = None
                self._images.drop_before(image)
                self._images.discard(image)
            pairs.append((image, self._waiting.popleft()[1], nearest))
        return pairs

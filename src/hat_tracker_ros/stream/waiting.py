"""When an image should wait for the detector, and the detector for an image."""

import math

MAX_SHARE = 1 / 3  # of the time since the image before
MAX_SECONDS = 1.0  # that the detector may usually take
TIMEOUT = 2.0
MAX_GAP = 0.1  # seconds between images, up to which the next is counted on
IMAGES_TO_TRUST = 3


class WaitPolicy:
    """Flow over a long gap is poor, so behind a slow camera a quick detector is worth its time.

    Times are seconds on any one clock. The first image waits too, since there is nothing to carry.
    """

    def __init__(self) -> None:
        self._arrival, self._gap, self._lag = -math.inf, math.inf, 0.0
        self._is_detected, self._streak = True, IMAGES_TO_TRUST

    def should_wait(self, arrival: float) -> bool:
        """Call this for every image."""
        self._streak = self._streak + 1 if self._is_detected else 0
        self._gap, self._arrival, self._is_detected = arrival - self._arrival, arrival, False
        return self._streak >= IMAGES_TO_TRUST and self._lag < min(
            MAX_SHARE * self._gap, MAX_SECONDS
        )

    def detected(self, arrival: float, now: float) -> None:
        """The image that came at `arrival` has got its detections."""
        self._lag, self._is_detected = now - arrival, arrival == self._arrival

    def next_image_is_better(self, now: float) -> tuple[float, float]:
        """From when until when a detector that becomes free gains by waiting for the next image.

        `now` is when the newest image is handed to it.
        """
        if self._gap > MAX_GAP:
            return 0, 0
        return now + self._gap / 3, now + 1.5 * self._gap

    def has_timed_out(self, now: float) -> bool:
        return now - self._arrival > TIMEOUT

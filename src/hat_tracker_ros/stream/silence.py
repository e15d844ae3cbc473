"""Images that another detector leaves unanswered, as some do when they find nothing."""

from collections import deque
from statistics import median

from hat_tracker_ros.limits import MAX_DETECTOR_LAG
from hat_tracker_ros.messages.stamps import stamp_seconds
from hat_tracker_ros.stream.inputs import Messages

_MIN_SECONDS, _USUAL_GAPS = 1.0, 3
_MAX_IMAGES = 600


class DetectorSilence:
    """Where frames wait for their detections, these must go on without, or no track would end."""

    def __init__(self) -> None:
        self._images: deque[Messages] = deque(maxlen=_MAX_IMAGES)
        self._gaps: deque[float] = deque(maxlen=5)
        self._heard_at: int | None = None
        self._lag = 0.0

    def unanswered(self, message: Messages) -> list[Messages]:
        """Take an image or detections, and return the images that are now given up."""
        images, now = self._images, message.arrival
        if message.detections:
            if self._heard_at is not None:
                self._gaps.append((now - self._heard_at) * 1e-9)
            stamp, self._heard_at = stamp_seconds(message.header), now
            while images and stamp_seconds(images[0].header) <= stamp:
                self._lag = (now - images.popleft().arrival) * 1e-9
            return []
        # The header alone is kept: nothing in such an image is tracked.
        images.append(Messages(None, Unanswered(message.header), now))
        usual = _USUAL_GAPS * median(self._gaps) if self._gaps else MAX_DETECTOR_LAG
        patience = (max(usual, _MIN_SECONDS) + 2 * self._lag) * 1e9
        given_up = []
        if self._heard_at is not None and now - self._heard_at > patience:
            while now - images[0].arrival > patience:
                given_up.append(images.popleft())
        return given_up


class Unanswered:
    """Stands for a Detection2DArray that was never sent."""

    detections = ()

    def __init__(self, header: object) -> None:
        self.header = header

"""From one camera's 16-bit pixels to 8 bits, with a gain that does not flicker."""

import numpy as np

from hat_tracker_ros.tracking.boxes import Array

_SAMPLES = 20_000
_TAIL = 0.005  # the share of pixels at either end that may be stuck
_MIN_SPAN = 255  # counts; stretching less than this would only show noise
_MIN_REACH, _REACH = 1024, 1.5  # beyond the bulk of the pixels: in counts, and in its own spreads
_MOMENTUM, _MAX_STEP = 0.1, 0.01  # in each frame: of the way to go, and of the window


class Gain:
    def __init__(self) -> None:
        self._window: Array | None = None  # the counts that become black and white

    def to_bytes(self, pixels: Array) -> Array:
        if pixels.dtype == np.uint8:
            return pixels
        step = max(int((pixels.size / _SAMPLES) ** 0.5), 1)
        wanted, median = _best_window(np.sort(pixels[::step, ::step], axis=None))
        window = wanted if self._window is None else self._window
        # A camera that changes its mode must not stay blank while the gain catches up.
        is_blank = not window[0] <= median <= window[1] or np.ptp(window) > 8 * np.ptp(wanted)
        move = np.clip(
            _MOMENTUM * (wanted - window), *np.array([-1, 1]) * _MAX_STEP * np.ptp(window)
        )
        self._window = low, high = wanted if is_blank else window + move
        table = (np.arange(2**16, dtype=np.float32) - low) * (255 / (high - low))
        result: Array = table.round().clip(0, 255).astype(np.uint8).take(pixels)
        return result


def _best_window(ordered: Array) -> tuple[Array, float]:
    """With the median."""
    places = np.array([_TAIL, 0.1, 0.5, 0.9, 1 - _TAIL]) * (len(ordered) - 1)
    low, dark, median, bright, high = ordered[places.round().astype(int)].tolist()
    # Something small and very hot must not turn the people grey.
    reach = max(_REACH * (bright - dark), _MIN_REACH)
    low, high = max(low, dark - reach), min(high, bright + reach)
    white = 255 << max(int(high).bit_length() - 8, 0)
    if high - low > white / 3:  # an ordinary camera, which has exposed for its 10 to 16 bits
        return np.array([0.0, white]), median
    return np.array([low, max(high, low + _MIN_SPAN)], float), median

"""The largest inputs that are taken. Each bounds the time and memory of one frame."""

from hat_tracker_ros.errors import FrameError

MAX_PIXELS = 40_000_000  # 8K video has 33 million
MAX_DETECTIONS = 2_500
MAX_TRACKS = 5_000
MAX_CLASSES = 10_000
MAX_DETECTOR_LAG = 5.0  # seconds from an image to its detections, while later images go on


def check_image_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise FrameError(
            "too_large",
            f"a {width} x {height} image is over the limit of {MAX_PIXELS:,} pixels; "
            "lower the camera's resolution",
        )


def check_detection_count(count: int) -> None:
    if count > MAX_DETECTIONS:
        raise FrameError(
            "too_large",
            f"{count:,} detections in one frame are over the limit of {MAX_DETECTIONS:,}; "
            "raise the detector's score threshold",
        )

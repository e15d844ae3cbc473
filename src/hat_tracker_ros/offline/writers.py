"""Results as MOTChallenge rows and as annotated video."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from fractions import Fraction
from pathlib import Path

import cv2

from hat_tracker_ros.errors import InputError, require_extra
from hat_tracker_ros.files import atomic_path
from hat_tracker_ros.offline.motchallenge import format_rows
from hat_tracker_ros.offline.sources import Frame, Source
from hat_tracker_ros.tracking import Tracks
from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.vision.drawing import Overlay

Write = Callable[[Frame, Tracks, list[str]], object]  # the last: each track's class name
_TIME_BASE = Fraction(1, 90_000)


def output_paths(outs: list[Path], sources: list[Source], has_images: bool) -> list[list[Path]]:
    """Return each source's files, refusing any that cannot or must not be written."""
    paths = [[_path_for(out, source, len(sources)) for out in outs] for source in sources]
    inputs = {path.resolve() for source in sources for path in source.inputs}
    for path in (path for of_source in paths for path in of_source):
        if path.resolve() in inputs:
            raise InputError(f"--out {path} would overwrite the input")
        if path.suffix.lower() == ".mp4":
            if not has_images:
                raise InputError(f"--out {path} needs images; leave out --no-images")
            require_extra("video", "writing .mp4", "av")
    return paths


def _path_for(out: Path, source: Source, source_count: int) -> Path:
    if out.is_dir() or not out.suffix:
        return out / f"{source.name}.txt"
    if out.suffix.lower() not in (".txt", ".mp4"):
        raise InputError(f"--out must end in .txt or .mp4, or be a folder, got {out}")
    if source_count > 1:
        raise InputError(f"--out must be a folder for {source_count} sequences, got {out}")
    return out


def open_writer(path: Path, frame_rate: float) -> AbstractContextManager[Write]:
    return _overlay_writer(path, frame_rate) if path.suffix.lower() == ".mp4" else _row_writer(path)


@contextmanager
def _row_writer(path: Path) -> Iterator[Write]:
    with atomic_path(path) as partial, partial.open("w", encoding="utf-8") as file:
        yield lambda frame, tracks, _: file.write(format_rows(frame.number, tracks))


@contextmanager
def _overlay_writer(path: Path, frame_rate: float) -> Iterator[Write]:
    overlay = Overlay()
    with video_writer(path, frame_rate) as add_image:

        def write(frame: Frame, tracks: Tracks, names: list[str]) -> None:
            assert frame.image is not None
            drawn = overlay.draw(frame.image, frame.stamp, tracks.ids, tracks.boxes, names)
            add_image(drawn, frame.stamp)

        yield write


@contextmanager
def video_writer(path: Path, frame_rate: float) -> Iterator[Callable[[Array, float], None]]:
    """Yield a function that adds a BGR image to an H.264 file, shown at its stamp."""
    import av

    with atomic_path(path) as partial, av.open(str(partial.resolve()), "w", "mp4") as container:
        rate = Fraction(frame_rate).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, {"preset": "veryfast"})
        stream.codec_context.time_base = _TIME_BASE
        start: float | None = None

        def add_image(image: Array, stamp: float) -> None:
            nonlocal start
            # Players need 4:2:0 colour, which needs even sides.
            bottom, right = image.shape[0] % 2, image.shape[1] % 2
            even: Array = cv2.copyMakeBorder(image, 0, bottom, 0, right, cv2.BORDER_REPLICATE)
            if start is None:
                start = stamp
                stream.height, stream.width = even.shape[:2]
            picture = av.VideoFrame.from_ndarray(even, format="bgr24")
            picture.pts, picture.time_base = round((stamp - start) / _TIME_BASE), _TIME_BASE
            container.mux(stream.encode(picture))

        yield add_image
        if start is None:
            raise InputError(f"cannot write {path}: there are no frames")
        container.mux(stream.encode())

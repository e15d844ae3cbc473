"""Folders of image files."""

import re
from collections import Counter
from decimal import Decimal
from pathlib import Path

from hat_tracker_ros.errors import FrameError, InputError
from hat_tracker_ros.offline.remarks import Remarks, some_of
from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.vision.pictures import as_bgr, read_picture

_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM")
_NUMBER = r"([0-9]+(?:\.[0-9]+)?)"
_WHOLE_NUMBER = r"([0-9]+)"
_COPY_MARK = r"[ _-]*(\([^()]*\)|copy( [0-9]+| \([0-9]+\))?)$"


def natural_order(path: Path, number: str = _WHOLE_NUMBER) -> list[str | Decimal]:
    """9 before 10, padded or not."""
    pieces = re.split(number, path.stem.lower())
    return [Decimal(piece) if index % 2 else piece for index, piece in enumerate(pieces)]


def image_files(folder: Path) -> list[Path]:
    """In the order of their names."""
    files = sorted(file for file in folder.glob("[!.]*") if file.suffix.lower() in _SUFFIXES)
    as_decimals = {file.stem: tuple(natural_order(file, _NUMBER)) for file in files}
    if len(set(as_decimals.values())) < len(as_decimals):  # where 1.1 and 1.10 differ, both count
        return sorted(files, key=natural_order)
    return sorted(files, key=lambda file: as_decimals[file.stem])


def numbered_images(folder: Path, remarks: Remarks, length: int = 0) -> dict[int, Path]:
    """By frame number, from 1: that in their names, if those count frames, and else their order.

    `length` is a sequence's, if it is known.
    """
    files = _without_strays(image_files(folder), remarks)
    found = [
        re.fullmatch(r"(.*?)(?<![0-9])(?<![0-9]\.)([0-9]{1,9})", file.stem.lower())
        for file in files
    ]
    numbers = [int(match[2]) for match in found if match]
    is_series = len({match and match[1] for match in found}) == 1 and len(numbers) == len(files)
    if not is_series or stamps_in_names(files):
        return dict(enumerate(files, 1))
    first, last = numbers[0], numbers[-1]
    if len(named := dict(zip(numbers, files, strict=True))) < len(files):
        twin = next(
            file for number, file in zip(numbers, files, strict=True) if named[number] != file
        )
        raise InputError(f"{twin} and another image in its folder have the same number")
    shift = int(first == 0)
    if last + shift <= length or (first <= 1 and last < 2 * len(files)):
        return {number + shift: file for number, file in named.items()}
    remarks.notes.append(
        f"the images {files[0].name} to {files[-1].name} are taken as frames 1 to {len(files)}"
    )
    return dict(enumerate(files, 1))


def _without_strays(files: list[Path], remarks: Remarks) -> list[Path]:
    """Leave out copies, and odd names among a numbered series."""
    stems = {file.stem.lower() for file in files}
    shapes = {file: re.sub(_NUMBER, "0", file.stem.lower()) for file in files}
    usual, count = max(Counter(shapes.values()).items(), key=lambda one: one[1], default=("", 0))

    def is_stray(file: Path) -> bool:
        original = re.sub(_COPY_MARK, "", stem := file.stem.lower())
        is_odd = shapes[file] != usual and count >= 0.75 * len(files)
        return is_odd or (original != stem and original in stems)

    if strays := [file.name for file in files if is_stray(file)]:
        remarks.notes.append(f"left out, as no frames of the series: {some_of(strays)}")
    return [file for file in files if not is_stray(file)]


def stamps_in_names(files: list[Path]) -> list[float] | None:
    """Seconds with a fraction, as TUM names its images, or nanoseconds, as EuRoC does."""
    stems = [file.stem for file in files]
    if all(re.fullmatch("[0-9]{19}", stem) for stem in stems):
        return [int(stem) / 1e9 for stem in stems]
    if all(re.fullmatch(_NUMBER, stem) for stem in stems) and any("." in stem for stem in stems):
        stamps = list(map(float, stems))
        return stamps if len(set(stamps)) == len(stamps) and max(stamps) < 2**31 else None
    return None


def read_image(path: Path) -> Array:
    try:
        return as_bgr(read_picture(path.read_bytes(), _FORMATS, obeys_exif=True))
    except FrameError as error:
        raise InputError(f"cannot read {path} as an image: it {error}") from None

"""The numbers in a MOTChallenge text file, whatever its separator, title or header."""

import array
import math
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.files import read_text
from hat_tracker_ros.offline import headings
from hat_tracker_ros.offline.headings import COLUMNS
from hat_tracker_ros.tracking.boxes import Array

_RARE_SEPARATORS = (";", "\t", "|")  # with these, a comma is a decimal mark


class Table(NamedTuple):
    values: Array  # N x 10 in MOTChallenge's order, NaN in the columns that the file lacks
    class_names: list[str]  # where a header names that column, which then counts these from 1


def read_table(path: Path) -> Table:
    values, names, decimal_marks = array.array("d"), dict[str, int](), dict[str, int]()
    places, has_text, width, header_width = dict[str, int](), False, 0, 0
    separator: str | None = None
    for number, line in enumerate(read_text(path).splitlines(), 1):
        # After a header, its separator holds: a text in a row may have the others in it.
        separator = separator if places and separator and separator in line else _separator(line)
        whole = _split(line, separator)
        cells = _trimmed(whole)
        try:
            if not cells:
                continue
            if not cells[0].isdigit() and headings.is_header(cells):
                # Columns before the first heading, such as pandas' index, keep their places.
                margin = whole.index(cells[0]) - (cells[0] == "#" and not separator)
                places = {name: margin + at for name, at in headings.places(cells).items()}
                header_width, width = margin + len(cells), 0
            elif cells[0].startswith("#"):
                continue
            elif values or (re.search("[0-9]", line) if places else _holds_numbers(cells)):
                count = len(whole if places else cells)
                if count != (width := width or count):
                    raise ValueError(f"expected {width} values, like the first row, got {count}")
                if places and whole.index(cells[0]) + len(cells) == header_width + 1:
                    raise ValueError("the row has one value more than the header has names")
                values.extend(
                    _checked(_by_name(whole, places, names) if places else _floats(cells))
                )
                if separator in _RARE_SEPARATORS:
                    marks = re.findall(r"\d([,.])\d", line)
                    decimal_marks = dict.fromkeys(marks, number) | decimal_marks
            else:
                has_text = True
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}") from error
    if len(decimal_marks) > 1:  # one of them may group thousands
        lines = "line {} has a comma and line {} a point".format(*map(decimal_marks.get, ",."))
        raise InputError(f"{path}: in its numbers, {lines}; save it without thousands separators")
    if has_text and not values:
        raise InputError(f"{path} has no rows of {COLUMNS}")
    return Table(np.reshape(values, (-1, 10)), list(names))


def _separator(line: str) -> str | None:
    """None stands for spaces."""
    return next((one for one in (*_RARE_SEPARATORS, ",") if one in line.strip()), None)


def _split(line: str, separator: str | None) -> list[str]:
    line = line.replace('"', "").replace("\N{MINUS SIGN}", "-")
    line = line.replace(",", ".") if separator in _RARE_SEPARATORS else line
    return [cell.strip() for cell in line.split(separator)]


def _trimmed(cells: list[str]) -> list[str]:
    if cells and cells[0] and cells[-1]:
        return cells
    filled = [index for index, cell in enumerate(cells) if cell]
    return cells[filled[0] : filled[-1] + 1] if filled else []


def _holds_numbers(cells: list[str]) -> bool:
    return sum(cell[-1:].isdigit() for cell in cells) > len(cells) / 2


def _floats(cells: list[str]) -> list[float]:
    if not 6 <= len(cells) <= 10:
        raise ValueError(f"expected 6 to 10 values ({COLUMNS}), got {len(cells)}")
    return [*map(float, cells), *[math.nan] * (10 - len(cells))]


def _by_name(cells: list[str], places: dict[str, int], names: dict[str, int]) -> list[float]:
    if len(cells) <= max(places.values()):
        raise ValueError(f"the header has more columns than this row's {len(cells)}")
    found = {name: float(cells[place]) for name, place in places.items() if name != "class"}
    for corner, centre, size, end in (
        ("left", "centre x", "width", "right"),
        ("top", "centre y", "height", "bottom"),
    ):
        if size not in found:
            found[size] = found[end] - found[corner]
        if corner not in found:
            found[corner] = found[centre] - found[size] / 2
    row = [found.get(name, -1 if name == "id" else math.nan) for name in COLUMNS.split(", ")]
    name = cells[places["class"]].removesuffix(".0") if "class" in places else "-1"
    key = math.nan if name == "-1" else names.setdefault(name, len(names) + 1)
    return [*row, key, math.nan, math.nan]


def _checked(row: list[float]) -> list[float]:
    frame, key = row[:2]
    if not (1 <= frame < 2**31 and frame.is_integer() and abs(key) < 2**53 and key == int(key)):
        raise ValueError(f"frame (from 1) and id must be whole numbers, got {frame:g} and {key:g}")
    return row
